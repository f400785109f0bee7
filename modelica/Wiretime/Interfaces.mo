within Wiretime;
package Interfaces "Connectors, and what the blocks have in common"
  connector Port "Tells a block its node, and each side when the other has acted. The values travel inside the network"
    Real address "The network and the node";
    Real deliveries "Grows when the network delivers";
    flow Real sends "Grows in size when a sender sends";
    flow Real unused "Balances the connector";
  end Port;

  connector PortIn "Takes messages into a network or a receiver"
    extends Port;
    annotation(
      Icon(graphics = {
        Rectangle(extent = {{-100, 100}, {100, -100}}, lineColor = {0, 96, 128}, fillColor = {0, 96, 128}, fillPattern = FillPattern.Solid)}));
  end PortIn;

  connector PortOut "Gives messages from a sender or a network"
    extends Port;
    annotation(
      Icon(graphics = {
        Rectangle(extent = {{-100, 100}, {100, -100}}, lineColor = {0, 96, 128}, fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid)}));
  end PortOut;

  connector RealInput = input Real
    annotation(Icon(graphics = {
        Polygon(points = {{-100, 100}, {100, 0}, {-100, -100}}, lineColor = {0, 0, 127}, fillColor = {0, 0, 127}, fillPattern = FillPattern.Solid)}));

  connector RealOutput = output Real
    annotation(Icon(graphics = {
        Polygon(points = {{-100, 100}, {100, 0}, {-100, -100}}, lineColor = {0, 0, 127}, fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid)}));

  connector BooleanInput = input Boolean
    annotation(Icon(graphics = {
        Polygon(points = {{-100, 100}, {100, 0}, {-100, -100}}, lineColor = {255, 0, 255}, fillColor = {255, 0, 255}, fillPattern = FillPattern.Solid)}));

  connector BooleanOutput = output Boolean
    annotation(Icon(graphics = {
        Polygon(points = {{-100, 100}, {100, 0}, {-100, -100}}, lineColor = {255, 0, 255}, fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid)}));

  partial model Box "A frame with the block's name"
    annotation(
      Icon(graphics = {
        Rectangle(extent = {{-100, 100}, {100, -100}}, lineColor = {0, 96, 128}, fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
        Text(extent = {{-150, 150}, {150, 110}}, textString = "%name", textColor = {0, 96, 128})}));
  end Box;

  partial model Network "Runs a network at its events"
    extends Box;
    parameter Integer nodes(min = 1) = 2 "Number of nodes";
    parameter Integer seed(min = 0) = 1 "With the block's name, the source of its random draws";
    PortIn portIn[nodes] "For the senders of each node" annotation(Placement(transformation(extent = {{-120, -10}, {-100, 10}})));
    PortOut portOut[nodes] "For the receivers of each node" annotation(Placement(transformation(extent = {{100, -10}, {120, 10}})));
    discrete Real now(unit = "s", start = 0, fixed = true) "How far the network has run";
    discrete Real next(unit = "s", start = 1e60, fixed = true) "When it must next run";
    discrete Real deliveries(start = 0, fixed = true) "Messages delivered";
  protected
    parameter String protocol, source, names = "", settings;
    parameter Integer radios = 0;
    parameter Internal.Handle handle =
      Internal.Handle(getInstanceName(), protocol, source, nodes, names, "seed=" + String(seed) + "\n" + settings);
    parameter Real address = Internal.addressOf(handle);
    Real points[nodes, 2];
    discrete Real runs(start = 0, fixed = true), seen(start = 0, fixed = true);
    Real activity = runs + sum(portIn.sends) + sum(portOut.sends);
    Real overdue(nominal = 1) = 1e12*(time - pre(next)) "In picoseconds, so that the solver finds the crossing that closely";
    Boolean atOnce(start = false, fixed = true) "The next event is in this very instant, and has no crossing";
    // Each falls for one event iteration after it has risen, so that it can rise again in the same instant.
    Boolean due(start = false, fixed = true) = (overdue > 1 or pre(atOnce)) and not pre(due);
    Boolean stale(start = false, fixed = true) = activity - pre(seen) > 0.5 and not pre(stale);
  equation
    for i in 1:nodes loop
      portIn[i].address = address + i;
      portOut[i].address = address + i;
      portIn[i].deliveries = deliveries;
      portOut[i].deliveries = deliveries;
    end for;
  algorithm
    when due then
      (now, deliveries) := Internal.run(address, time, points, radios);
      runs := pre(runs) + 1;
    end when;
  equation
    // Senders are still being declared during initialisation, so the network starts just after it.
    when initial() then
      next = time;
      atOnce = false;
      seen = 0;
    elsewhen stale then
      next = Internal.nextEvent(address);
      atOnce = noEvent(next <= time + 1e-13);
      seen = activity;
    end when;
  end Network;

  partial model Medium "A bus or radio channel"
    extends Network(
      final source = protocolKeys + "loss_probability = " + Internal.number(lossProbability) + ", queue_limit = "
        + String(queueLimit) + ", " + keys,
      final settings = Internal.nodeSettings("send_delay", sendDelay, "s")
        + Internal.nodeSettings("receive_delay", receiveDelay, "s") + protocolSettings);
    parameter Real lossProbability(min = 0, max = 1) = 0 "Chance that a receiver misses a frame";
    parameter Real sendDelay[nodes](each unit = "s") = zeros(nodes) "From a send until the message joins its node's queue";
    parameter Real receiveDelay[nodes](each unit = "s") = zeros(nodes) "From a frame's last bit until it is delivered";
    parameter Integer queueLimit(min = 1) = 10000 "A message that finds this many waiting at its node is lost"
      annotation(Dialog(tab = "Advanced"));
    parameter String keys = "" "Further keys of a scenario's bus, as in retry_limit = 3"
      annotation(Dialog(tab = "Advanced"));
  protected
    parameter String protocolKeys, protocolSettings = "";
  end Medium;

  partial model Wire "A wired bus"
    extends Medium(
      final protocolKeys = Internal.quantity("rate", rate, "bit/s") + Internal.quantity("min_frame", minFrame, "bit") + wireKeys,
      final points = zeros(nodes, 2));
    parameter Real rate = 10e6 "Bits per second";
    parameter Integer minFrame = 512 "Shorter messages are padded to this many bits";
  protected
    parameter String wireKeys = "";
    annotation(
      Icon(graphics = {
        Line(points = {{-80, -45}, {80, -45}}, color = {0, 96, 128}),
        Line(points = {{-55, -45}, {-55, -10}}, color = {0, 96, 128}),
        Line(points = {{0, -45}, {0, -80}}, color = {0, 96, 128}),
        Line(points = {{55, -45}, {55, -10}}, color = {0, 96, 128})}));
  end Wire;

  partial model Radio "A radio channel, whose nodes may move"
    extends Medium(
      final protocolKeys = "profile = '" + (if simplified then "simplified" else "ieee") + "', "
        + Internal.quantity("rate", rate, "bit/s") + Internal.quantity("receiver_threshold", receiverThreshold, "dBm")
        + "path_loss_exponent = " + Internal.number(pathLossExponent) + ", ",
      final protocolSettings = Internal.nodeSettings("transmit_power", transmitPower, "dBm"),
      final radios = nodes,
      final points = place);
    parameter Real rate "Bits per second";
    parameter Boolean simplified = false "Any rate, no preamble, and acknowledgements that take no time";
    parameter Real transmitPower[nodes] = fill(20, nodes) "In dBm";
    parameter Real receiverThreshold = -48 "Weakest signal that is received or sensed, in dBm";
    parameter Real pathLossExponent = 3.5 "The level falls with this power of the distance";
    parameter Boolean moving = false "Take the positions from an input" annotation(Evaluate = true, Dialog(group = "Positions"));
    parameter Real fixedPosition[nodes, 2](each unit = "m") = zeros(nodes, 2) "x and y of each node"
      annotation(Dialog(group = "Positions", enable = not moving));
    RealInput position[nodes, 2](each unit = "m") if moving "x and y of each node, read at each event of the network"
      annotation(Placement(transformation(origin = {0, -120}, extent = {{-20, -20}, {20, 20}}, rotation = 90)));
  protected
    RealInput place[nodes, 2];
  equation
    connect(position, place);
    if not moving then
      place = fixedPosition;
    end if;
    annotation(
      Icon(graphics = {
        Line(points = {{0, -80}, {0, -35}}, color = {0, 96, 128}),
        Line(points = {{-20, -10}, {0, -35}, {20, -10}}, color = {0, 96, 128}),
        Line(points = {{-35, -50}, {-45, -30}, {-35, -10}}, color = {0, 96, 128}),
        Line(points = {{35, -50}, {45, -30}, {35, -10}}, color = {0, 96, 128})}));
  end Radio;

  partial model Sending "Declares a flow from the node that it is connected to"
    extends Box;
    parameter Integer to(min = 0) "Receiving node, or 0 for all others";
    parameter Integer bits(min = 1) = 512 "Length of the whole frame";
    parameter Real delay(unit = "s", min = 0) = 0 "From reading the input until the message is handed to the node";
    parameter Integer id = -1 "CAN and CSMA/AMP: the lowest wins. PROFINET: its IRT rows. Negative for the default";
    parameter Boolean staticSegment = false "FlexRay: send in the node's static slots, not its minislots";
    parameter String keys = "" "Further keys of a scenario's flow, as in priority = 4, vlan = 10"
      annotation(Dialog(tab = "Advanced"));
    PortOut port annotation(Placement(transformation(extent = {{100, -10}, {120, 10}})));
  protected
    parameter Integer number(fixed = false);
    discrete Real sends(start = 0, fixed = true);
  initial equation
    number = Internal.declare(port.address, getInstanceName(), to, Internal.quantity("size", bits, "bit")
      + (if id < 0 then "" else "id = " + String(id) + ", ") + (if staticSegment then "segment = 'static', " else "") + keys);
  equation
    port.sends = -sends;
    port.unused = 0;
    annotation(
      Icon(graphics = {
        Line(points = {{-60, 40}, {60, 40}, {60, -30}, {-60, -30}, {-60, 40}, {0, 0}, {60, 40}}, color = {0, 96, 128})}));
  end Sending;

  partial model PeriodicSending "Sends on a clock"
    extends Sending;
    parameter Real period(unit = "s") "Time between messages";
    parameter Real startTime(unit = "s") = 0 "Time of the first";
    annotation(
      Icon(graphics = {
        Text(extent = {{-90, -45}, {90, -85}}, textString = "%period s", textColor = {0, 96, 128})}));
  end PeriodicSending;

  partial model TriggeredSending "Sends on an event"
    extends Sending;
    BooleanInput trigger "Each rising edge sends a message" annotation(Placement(transformation(extent = {{-140, -80}, {-100, -40}})));
  end TriggeredSending;

  partial model Receiving "Holds the latest message at the node that it is connected to"
    extends Box;
    parameter Integer from(min = 0) = 0 "Sending node, or 0 for any";
    PortIn port annotation(Placement(transformation(extent = {{-120, -10}, {-100, 10}})));
    BooleanOutput arrived = change(count) "True for an instant at each delivery" annotation(Placement(transformation(extent = {{100, -70}, {120, -50}})));
    Integer count(start = 0, fixed = true) "Messages received, modulo 2^31";
    discrete Real total(start = 0, fixed = true) "Messages received";
    discrete Real delay(unit = "s", start = 0, fixed = true) "How long the latest took";
  protected
    parameter Integer width;
    discrete Real values[width](each start = 0, each fixed = true);
    discrete Real seen(start = 0, fixed = true);
    Boolean news(start = false, fixed = true) = port.deliveries - pre(seen) > 0.5;
  equation
    port.sends = 0;
    port.unused = 0;
  algorithm
    when news then
      (values, count, total, delay) := Internal.receive(port.address, from, width);
      seen := port.deliveries;
    end when;
    annotation(
      Icon(graphics = {
        Line(points = {{-70, -55}, {-30, -55}, {-30, -5}, {20, -5}, {20, 30}, {70, 30}}, color = {0, 96, 128})}));
  end Receiving;
end Interfaces;
