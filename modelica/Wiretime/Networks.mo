within Wiretime;
package Networks "One block for each protocol"
  model CsmaCd "Carrier sense with collisions"
    extends Interfaces.Wire(final protocol = "csma-cd");
    annotation(
      Icon(graphics = {
        Text(extent = {{-90, 80}, {90, 20}}, textString = "CSMA/CD", textColor = {0, 96, 128})}),
      Documentation(info = "<html>
<p>A node sends when the bus is idle. Frames that start within a microsecond of each other collide, and are tried again after a random backoff.</p>
<p>It adds no header, gap or cable delay. For real Ethernet use <a href=\"modelica://Wiretime.Networks.Scenario\">Scenario</a>.</p>
</html>"));
  end CsmaCd;

  model CsmaAmp "Carrier sense with arbitration: an abstract CAN"
    extends Interfaces.Wire(final protocol = "csma-amp");
    annotation(
      Icon(graphics = {
        Text(extent = {{-90, 80}, {90, 20}}, textString = "CSMA/AMP", textColor = {0, 96, 128})}),
      Documentation(info = "<html>
<p>When the bus is idle, the oldest message of each node competes and the lowest <code>id</code> wins. By default that is the sender's node number. It adds no header or stuff bits.</p>
</html>"));
  end CsmaAmp;

  model Can "CAN and CAN FD"
    extends Interfaces.Wire(final protocol = "can", rate = 500e3, minFrame = 0,
      final wireKeys = Internal.quantity("data_rate", dataRate, "bit/s") + "error_probability = " + Internal.number(errorProbability) + ", ");
    parameter Real dataRate = rate "Bits per second in the data of an FD frame";
    parameter Real errorProbability(min = 0, max = 1) = 0 "Chance that a transmission has to be repeated";
    annotation(
      Icon(graphics = {
        Text(extent = {{-90, 80}, {90, 20}}, textString = "CAN", textColor = {0, 96, 128})}),
      Documentation(info = "<html>
<p>Every waiting message competes, and the lowest <code>id</code> wins. Give each sender its own.</p>
<p>A sender's <code>bits</code> is the whole frame: at most 135 for 8 bytes and an 11-bit identifier. With <code>keys = \"payload = '8B'\"</code> the length is worked out instead. Add <code>fd = true</code> or <code>extended = true</code> there too.</p>
</html>"));
  end Can;

  model RoundRobin "Token bus"
    extends Interfaces.Wire(final protocol = "round-robin");
    annotation(
      Icon(graphics = {
        Text(extent = {{-90, 80}, {90, 20}}, textString = "Token", textColor = {0, 96, 128})}),
      Documentation(info = "<html>
<p>The token visits the nodes in order, and a node sends one frame on each visit. Passing the token takes the time of <code>minFrame</code> bits. The token is never lost.</p>
</html>"));
  end RoundRobin;

  model Fdma "A share of the rate for each node"
    extends Interfaces.Wire(final protocol = "fdma", final wireKeys = "shares = " + Internal.shareTable(shares) + ", ");
    parameter Real shares[nodes] = fill(1/nodes, nodes) "Each node's fraction of the rate; together at most 1";
    annotation(
      Icon(graphics = {
        Text(extent = {{-90, 80}, {90, 20}}, textString = "FDMA", textColor = {0, 96, 128})}),
      Documentation(info = "<html>
<p>Each node sends in its own band, whatever the others do. A share that is not used is not passed on.</p>
</html>"));
  end Fdma;

  model Tdma "A cycle of slots"
    extends Interfaces.Wire(final protocol = "tdma",
      final wireKeys = Internal.quantity("slot", slot, "bit") + "schedule = " + Internal.nodeList(schedule) + ", ");
    parameter Integer slot = 512 "Length of a slot, in bits";
    parameter Integer schedule[:] = 1:nodes "Owner of each slot, or 0 for nobody";
    annotation(
      Icon(graphics = {
        Text(extent = {{-90, 80}, {90, 20}}, textString = "TDMA", textColor = {0, 96, 128})}),
      Documentation(info = "<html>
<p>A node sends in its own slots. A frame that does not fit is carried on in the next of them. Clocks do not drift.</p>
</html>"));
  end Tdma;

  model Switched "One store-and-forward switch"
    extends Interfaces.Wire(final protocol = "switched", final wireKeys = Internal.quantity("memory", memory, "bit")
      + "buffer = '" + (if symmetric then "symmetric" else "common") + "', "
      + "overflow = '" + (if drop then "drop" else "retransmit") + "', ");
    parameter Integer memory = 80000 "In bits";
    parameter Boolean symmetric = false "Give each output an equal part of the memory";
    parameter Boolean drop = false "Lose a frame for which there is no memory, and do not try it again";
    annotation(
      Icon(graphics = {
        Text(extent = {{-90, 80}, {90, 20}}, textString = "Switched", textColor = {0, 96, 128})}),
      Documentation(info = "<html>
<p>Each node has its own full-duplex link to the switch, so a frame is sent twice. There are no priorities or VLANs; for those use <a href=\"modelica://Wiretime.Networks.Scenario\">Scenario</a>.</p>
</html>"));
  end Switched;

  model FlexRay "Static slots and minislots"
    extends Interfaces.Wire(final protocol = "flexray", final wireKeys = Internal.quantity("slot", slot, "bit")
      + Internal.quantity("minislot", minislot, "bit") + Internal.quantity("idle", idle, "bit")
      + "static_schedule = " + Internal.nodeList(staticSchedule) + ", dynamic_schedule = " + Internal.nodeList(dynamicSchedule) + ", ");
    parameter Integer slot = 512 "Length of a static slot, in bits";
    parameter Integer staticSchedule[:] = 1:nodes "Owner of each static slot, or 0 for nobody";
    parameter Integer minislot = 512 "Length of a minislot, in bits";
    parameter Integer dynamicSchedule[:] = 1:nodes "Owner of each minislot, or 0 for nobody";
    parameter Integer idle = 0 "Symbol window and network idle time together, in bits";
    annotation(
      Icon(graphics = {
        Text(extent = {{-90, 80}, {90, 20}}, textString = "FlexRay", textColor = {0, 96, 128})}),
      Documentation(info = "<html>
<p>Each cycle has a static segment, a dynamic segment and an idle time. A sender chooses its segment with <code>staticSegment</code>. There is one channel, and no start-up or clock correction.</p>
</html>"));
  end FlexRay;

  model Profinet "PROFINET IO"
    extends Interfaces.Wire(final protocol = "profinet", final wireKeys = Internal.quantity("sync", sync, "bit")
      + Internal.quantity("nrt", nrt, "bit") + Internal.quantity("memory", memory, "bit")
      + "overflow = '" + (if drop then "drop" else "retransmit") + "', "
      + "cables = " + Internal.cableList(cables) + ", irt = " + Internal.irtList(irt) + ", ");
    parameter Integer cables[:, 2] = {{i, i + 1} for i in 1:nodes - 1} "Pairs of nodes that are joined";
    parameter Integer sync = 0 "Length of the silent phase that starts each cycle, in bits";
    parameter Real irt[:, 5] = fill(0.0, 0, 5) "Scheduled transmissions: id, from, to, start and duration in seconds";
    parameter Integer nrt = 10000 "Length of the switched phase that ends each cycle, in bits";
    parameter Integer memory = 80000 "Of all nodes together, in bits";
    parameter Boolean drop = false "Lose a frame for which there is no memory, and do not try it again";
    annotation(
      Icon(graphics = {
        Text(extent = {{-90, 80}, {90, 20}}, textString = "PROFINET", textColor = {0, 96, 128})}),
      Documentation(info = "<html>
<p>A sender with an <code>id</code> above 0 uses the <code>irt</code> rows with that id. Others are switched from node to node in the NRT phase. A message has one receiver.</p>
</html>"));
  end Profinet;

  model Wlan "IEEE 802.11b/g"
    extends Interfaces.Radio(final protocol = "802.11", rate = if simplified then 800e3 else 11e6);
    annotation(
      Icon(graphics = {
        Text(extent = {{-90, 80}, {90, 20}}, textString = "802.11", textColor = {0, 96, 128})}),
      Documentation(info = "<html>
<p>Nodes listen, back off, and repeat a frame until it is acknowledged. A frame is lost where its signal is too weak or others overlap it. There is no access point, RTS/CTS, fading or change of rate.</p>
</html>"));
  end Wlan;

  model Wpan "IEEE 802.15.4, as under ZigBee"
    extends Interfaces.Radio(final protocol = "802.15.4", rate = if simplified then 800e3 else 250e3);
    annotation(
      Icon(graphics = {
        Text(extent = {{-90, 80}, {90, 20}}, textString = "802.15.4", textColor = {0, 96, 128})}),
      Documentation(info = "<html>
<p>Unslotted CSMA/CA with acknowledgements. A frame has at most 1016 bits, and is lost where its signal is too weak or others overlap it. There are no beacons, routing or fading.</p>
</html>"));
  end Wpan;

  model Scenario "The networks of a wiretime scenario"
    extends Interfaces.Network(final nodes = size(nodeNames, 1), final protocol = "", final source = file,
      final names = Internal.lines(nodeNames), final settings = Internal.lines(set), final points = zeros(nodes, 2));
    parameter String file "A scenario, SCL or DBC file, or example:NAME";
    parameter String nodeNames[:] "The scenario's node behind each port";
    parameter String set[:] = fill("", 0) "Changes, as in ethernet.rate=1Gbit/s";
    annotation(
      Icon(graphics = {
        Text(extent = {{-90, 80}, {90, 20}}, textString = "Scenario", textColor = {0, 96, 128}),
        Line(points = {{-30, -85}, {30, -85}, {30, -25}, {10, -5}, {-30, -5}, {-30, -85}}, color = {0, 96, 128}),
        Line(points = {{10, -5}, {10, -25}, {30, -25}}, color = {0, 96, 128})}),
      Documentation(info = "<html>
<p>Any network that wiretime simulates, such as switched Ethernet with TSN, PRP or faults. The scenario's own flows load it for as long as the model runs. Receivers see only what the model's senders send. The block's <code>seed</code> replaces the file's.</p>
</html>"));
  end Scenario;
end Networks;
