within Wiretime;
package Nodes "Senders and receivers"
  model PeriodicSender "Samples a value and sends it"
    extends Interfaces.PeriodicSending;
    Interfaces.RealInput u annotation(Placement(transformation(extent = {{-140, -20}, {-100, 20}})));
  equation
    when sample(startTime, period) then
      sends = Internal.send(port.address, number, time, false, delay, {u});
    end when;
    annotation(
      Documentation(info = "<html>
<p>Sends <code>u</code> to the node <code>to</code> once each <code>period</code>. Connect <code>port</code> to the network's <code>portIn</code> of the sending node.</p>
</html>"));
  end PeriodicSender;

  model PeriodicArraySender "Samples an array and sends it in one message"
    extends Interfaces.PeriodicSending;
    parameter Integer n(min = 1) = 2 "Values in a message";
    Interfaces.RealInput u[n] annotation(Placement(transformation(extent = {{-140, -20}, {-100, 20}})));
  equation
    when sample(startTime, period) then
      sends = Internal.send(port.address, number, time, false, delay, u);
    end when;
    annotation(
      Icon(graphics = {
        Text(extent = {{-90, 90}, {90, 50}}, textString = "[%n]", textColor = {0, 96, 128})}),
      Documentation(info = "<html>
<p>Sends all of <code>u</code> once each <code>period</code>. The frame has <code>bits</code> bits, however many values it carries.</p>
</html>"));
  end PeriodicArraySender;

  model Sender "Sends a value on an event"
    extends Interfaces.TriggeredSending;
    Interfaces.RealInput u annotation(Placement(transformation(extent = {{-140, -20}, {-100, 20}})));
  equation
    when trigger then
      sends = Internal.send(port.address, number, time, true, delay, {u});
    end when;
    annotation(
      Documentation(info = "<html>
<p>Sends <code>u</code> when <code>trigger</code> rises. To answer each message, connect that to a receiver's <code>arrived</code>; the answer then counts from the exact time of the delivery.</p>
</html>"));
  end Sender;

  model ArraySender "Sends an array on an event"
    extends Interfaces.TriggeredSending;
    parameter Integer n(min = 1) = 2 "Values in a message";
    Interfaces.RealInput u[n] annotation(Placement(transformation(extent = {{-140, -20}, {-100, 20}})));
  equation
    when trigger then
      sends = Internal.send(port.address, number, time, true, delay, u);
    end when;
    annotation(
      Icon(graphics = {
        Text(extent = {{-90, 90}, {90, 50}}, textString = "[%n]", textColor = {0, 96, 128})}),
      Documentation(info = "<html>
<p>Sends all of <code>u</code> in one message when <code>trigger</code> rises.</p>
</html>"));
  end ArraySender;

  model NoSender "Marks a node that never sends"
    extends Interfaces.Box;
    Interfaces.PortOut port annotation(Placement(transformation(extent = {{100, -10}, {120, 10}})));
  equation
    port.sends = 0;
    port.unused = 0;
    annotation(
      Icon(graphics = {
        Line(points = {{-50, 50}, {50, -50}}, color = {0, 96, 128}),
        Line(points = {{-50, -50}, {50, 50}}, color = {0, 96, 128})}),
      Documentation(info = "<html>
<p>Shows that a <code>portIn</code> is unused on purpose. Leaving it open does the same.</p>
</html>"));
  end NoSender;

  model Receiver "Holds the latest value received"
    extends Interfaces.Receiving(final width = 1);
    Interfaces.RealOutput y = values[1] annotation(Placement(transformation(extent = {{100, -10}, {120, 10}})));
    annotation(
      Documentation(info = "<html>
<p><code>y</code> is 0 until the first delivery. Connect <code>port</code> to the network's <code>portOut</code> of the receiving node. Where several nodes send to it, use one receiver for each and set <code>from</code>.</p>
</html>"));
  end Receiver;

  model ArrayReceiver "Holds the latest array received"
    extends Interfaces.Receiving(final width = n);
    parameter Integer n(min = 1) = 2 "Values in a message";
    Interfaces.RealOutput y[n] = values annotation(Placement(transformation(extent = {{100, -10}, {120, 10}})));
    annotation(
      Icon(graphics = {
        Text(extent = {{-90, 90}, {90, 50}}, textString = "[%n]", textColor = {0, 96, 128})}),
      Documentation(info = "<html>
<p><code>y</code> is 0 until the first delivery. A message that does not have <code>n</code> values ends the simulation with an error.</p>
</html>"));
  end ArrayReceiver;

  model NoReceiver "Marks a node that reads nothing"
    extends Interfaces.Box;
    Interfaces.PortIn port annotation(Placement(transformation(extent = {{-120, -10}, {-100, 10}})));
  equation
    port.sends = 0;
    port.unused = 0;
    annotation(
      Icon(graphics = {
        Line(points = {{-50, 50}, {50, -50}}, color = {0, 96, 128}),
        Line(points = {{-50, -50}, {50, 50}}, color = {0, 96, 128})}),
      Documentation(info = "<html>
<p>Messages to this node use the network and are then dropped. Leaving a <code>portOut</code> open does the same.</p>
</html>"));
  end NoReceiver;
end Nodes;
