within;
package Wiretime "Real-time networks, simulated by wiretime"
  annotation(
    version = "0.1.0",
    preferredView = "info",
    Icon(graphics = {
      Rectangle(extent = {{-100, 100}, {100, -100}}, radius = 25, lineColor = {0, 96, 128}, fillColor = {230, 243, 247}, fillPattern = FillPattern.Solid),
      Line(points = {{-80, -30}, {-40, -30}, {-40, 30}, {0, 30}, {0, -30}, {40, -30}, {40, 30}, {80, 30}}, color = {0, 96, 128}, thickness = 1)}),
    Documentation(info = "<html>
<p>Sends a model's signals over simulated buses, radios and Ethernet, with the delays, collisions and losses that they have.</p>
<ol>
<li>Place a block from <a href=\"modelica://Wiretime.Networks\">Networks</a> and set its number of <code>nodes</code>.</li>
<li>Connect each sender from <a href=\"modelica://Wiretime.Nodes\">Nodes</a> to the <code>portIn</code> of its node, and set <code>to</code>.</li>
<li>Connect each receiver to the <code>portOut</code> of its node.</li>
</ol>
<p>A port takes any number of blocks, and a model any number of networks.
Start from <a href=\"modelica://Wiretime.Examples.NetworkedPID\">Examples.NetworkedPID</a>.</p>
<p>A network runs only at events that the solver has accepted, so the choice of solver does not change what it does.
Time starts at 0 or later. Processors are left out: a computation takes a sender's fixed <code>delay</code>.</p>
</html>"));
end Wiretime;
