within Wiretime;
package Examples "Models to start from"
  model NetworkedPID "A servo controlled over a bus"
    replaceable Networks.CsmaCd network(rate = 80e3, minFrame = 80)
      constrainedby Interfaces.Medium(nodes = 3, receiveDelay = {0, 0.5e-3, 0}) annotation(Placement(transformation(extent = {{-10, -10}, {10, 10}})));
    Servo servo annotation(Placement(transformation(extent = {{-90, -60}, {-70, -40}})));
    Nodes.PeriodicSender sensor(to = 3, bits = 80, period = 0.01, delay = 0.5e-3) annotation(Placement(transformation(extent = {{-55, -10}, {-35, 10}})));
    Nodes.Receiver measurement annotation(Placement(transformation(extent = {{-50, 40}, {-30, 60}})));
    PID pid annotation(Placement(transformation(extent = {{-10, 40}, {10, 60}})));
    Nodes.Sender command(to = 2, bits = 80, delay = 0.5e-3) annotation(Placement(transformation(extent = {{30, 40}, {50, 60}})));
    Nodes.Receiver actuator annotation(Placement(transformation(extent = {{35, -10}, {55, 10}})));
    Nodes.NoSender silent annotation(Placement(transformation(extent = {{-46, -36}, {-34, -24}})));
    Nodes.NoReceiver deaf annotation(Placement(transformation(extent = {{34, -36}, {46, -24}})));
  equation
    connect(servo.y, sensor.u)
      annotation(Line(points = {{-69, -50}, {-64, -50}, {-64, 0}, {-57, 0}}, color = {0, 0, 127}));
    connect(sensor.port, network.portIn[2])
      annotation(Line(points = {{-34, 0}, {-11, 0}}, color = {0, 96, 128}));
    connect(network.portOut[3], measurement.port)
      annotation(Line(points = {{11, 0}, {20, 0}, {20, 28}, {-60, 28}, {-60, 50}, {-51, 50}}, color = {0, 96, 128}));
    connect(measurement.y, pid.y)
      annotation(Line(points = {{-29, 50}, {-12, 50}}, color = {0, 0, 127}));
    connect(measurement.arrived, pid.trigger)
      annotation(Line(points = {{-29, 44}, {-12, 44}}, color = {255, 0, 255}));
    connect(pid.u, command.u)
      annotation(Line(points = {{11, 50}, {28, 50}}, color = {0, 0, 127}));
    connect(measurement.arrived, command.trigger)
      annotation(Line(points = {{-29, 44}, {-22, 44}, {-22, 35}, {20, 35}, {20, 44}, {28, 44}}, color = {255, 0, 255}));
    connect(command.port, network.portIn[3])
      annotation(Line(points = {{51, 50}, {60, 50}, {60, 21}, {-20, 21}, {-20, 0}, {-11, 0}}, color = {0, 96, 128}));
    connect(network.portOut[2], actuator.port)
      annotation(Line(points = {{11, 0}, {34, 0}}, color = {0, 96, 128}));
    connect(actuator.y, servo.u)
      annotation(Line(points = {{56, 0}, {70, 0}, {70, -75}, {-98, -75}, {-98, -50}, {-92, -50}}, color = {0, 0, 127}));
    connect(silent.port, network.portIn[1])
      annotation(Line(points = {{-33, -30}, {-20, -30}, {-20, 0}, {-11, 0}}, color = {0, 96, 128}));
    connect(network.portOut[1], deaf.port)
      annotation(Line(points = {{11, 0}, {20, 0}, {20, -30}, {33, -30}}, color = {0, 96, 128}));
    annotation(
      experiment(StopTime = 1, Interval = 0.001, Tolerance = 1e-8),
      Icon(graphics = {
        Ellipse(extent = {{-100, 100}, {100, -100}}, lineColor = {0, 96, 128}),
        Polygon(points = {{-35, 55}, {60, 0}, {-35, -55}}, lineColor = {0, 96, 128}, fillColor = {0, 96, 128}, fillPattern = FillPattern.Solid)}),
      Documentation(info = "<html>
<p>Node 2 samples the servo's position every 10 ms. Node 3 answers each sample with a command, which node 2 applies. Each of the three steps takes 0.5 ms and each frame 1 ms, so the loop's delay is 3.5 ms. It is wiretime's built-in example <code>networked-servo</code>.</p>
<p>Plot <code>servo.y</code>. Then lower the network's <code>rate</code>, give it a <code>lossProbability</code> or change its class.</p>
</html>"));
  end NetworkedPID;

  model Gateway "An array crosses two networks"
    Nodes.PeriodicArraySender sender(n = 2, to = 2, bits = 135, period = 0.01, u = {sin(10*time), cos(10*time)}) annotation(Placement(transformation(extent = {{-93, -8}, {-77, 8}})));
    Networks.Can can(rate = 125e3) annotation(Placement(transformation(extent = {{-60, -8}, {-44, 8}})));
    Nodes.ArrayReceiver gatewayIn(n = 2) annotation(Placement(transformation(extent = {{-26, -8}, {-10, 8}})));
    Nodes.ArraySender gatewayOut(n = 2, to = 2, bits = 500) annotation(Placement(transformation(extent = {{10, -8}, {26, 8}})));
    Networks.Tdma tdma(rate = 1e6, minFrame = 500, slot = 500, schedule = {1, 2, 0, 0}) annotation(Placement(transformation(extent = {{44, -8}, {60, 8}})));
    Nodes.ArrayReceiver receiver(n = 2) annotation(Placement(transformation(extent = {{77, -8}, {93, 8}})));
  equation
    connect(sender.port, can.portIn[1])
      annotation(Line(points = {{-76, 0}, {-61, 0}}, color = {0, 96, 128}));
    connect(can.portOut[2], gatewayIn.port)
      annotation(Line(points = {{-43, 0}, {-27, 0}}, color = {0, 96, 128}));
    connect(gatewayIn.y, gatewayOut.u)
      annotation(Line(points = {{-9, 0}, {8, 0}}, color = {0, 0, 127}));
    connect(gatewayIn.arrived, gatewayOut.trigger)
      annotation(Line(points = {{-9, -5}, {8, -5}}, color = {255, 0, 255}));
    connect(gatewayOut.port, tdma.portIn[1])
      annotation(Line(points = {{27, 0}, {43, 0}}, color = {0, 96, 128}));
    connect(tdma.portOut[2], receiver.port)
      annotation(Line(points = {{61, 0}, {76, 0}}, color = {0, 96, 128}));
    annotation(
      experiment(StopTime = 1, Interval = 0.001, Tolerance = 1e-8),
      Icon(graphics = {
        Ellipse(extent = {{-100, 100}, {100, -100}}, lineColor = {0, 96, 128}),
        Polygon(points = {{-35, 55}, {60, 0}, {-35, -55}}, lineColor = {0, 96, 128}, fillColor = {0, 96, 128}, fillPattern = FillPattern.Solid)}),
      Documentation(info = "<html>
<p>A frame takes 1.08 ms on the CAN bus. The gateway then waits for its slot, which starts at 2 ms and lasts 0.5 ms. Plot <code>receiver.y</code> beside <code>sender.u</code>.</p>
</html>"));
  end Gateway;

  model MovingNode "A radio drives out of range and back"
    Real distance(unit = "m") = 120 - abs(120 - 24*time);
    Nodes.PeriodicSender sender(to = 2, period = 0.1, u = distance) annotation(Placement(transformation(extent = {{-60, -10}, {-40, 10}})));
    Networks.Wlan radio(moving = true, position = [distance, 0; 0, 0]) annotation(Placement(transformation(extent = {{-10, -10}, {10, 10}})));
    Nodes.Receiver receiver annotation(Placement(transformation(extent = {{40, -10}, {60, 10}})));
  equation
    connect(sender.port, radio.portIn[1])
      annotation(Line(points = {{-39, 0}, {-11, 0}}, color = {0, 96, 128}));
    connect(radio.portOut[2], receiver.port)
      annotation(Line(points = {{11, 0}, {39, 0}}, color = {0, 96, 128}));
    annotation(
      experiment(StopTime = 10, Interval = 0.01, Tolerance = 1e-8),
      Icon(graphics = {
        Ellipse(extent = {{-100, 100}, {100, -100}}, lineColor = {0, 96, 128}),
        Polygon(points = {{-35, 55}, {60, 0}, {-35, -55}}, lineColor = {0, 96, 128}, fillColor = {0, 96, 128}, fillPattern = FillPattern.Solid)}),
      Documentation(info = "<html>
<p>A vehicle reports its distance ten times a second. Its signal falls below the threshold at 87.7 m, and <code>receiver.y</code> stands still until it is back.</p>
</html>"));
  end MovingNode;

  model Servo "A motor: 1000/(s^2 + s)"
    extends Interfaces.Box;
    Interfaces.RealInput u annotation(Placement(transformation(extent = {{-140, -20}, {-100, 20}})));
    Interfaces.RealOutput y(start = 0, fixed = true) annotation(Placement(transformation(extent = {{100, -10}, {120, 10}})));
    Real speed(start = 0, fixed = true);
  equation
    der(y) = speed;
    der(speed) = 1000*u - speed;
    annotation(
      Icon(graphics = {
        Text(extent = {{-90, 60}, {90, 10}}, textString = "1000", textColor = {0, 96, 128}),
        Line(points = {{-70, 0}, {70, 0}}, color = {0, 96, 128}),
        Text(extent = {{-90, -10}, {90, -60}}, textString = "s(s+1)", textColor = {0, 96, 128})}),
      Documentation(info = "<html>
<p>The plant of the networked loop. <code>y</code> is its position.</p>
</html>"));
  end Servo;

  model PID "A discrete controller that runs on a trigger"
    extends Interfaces.Box;
    parameter Real r = 1 "Set point";
    parameter Real h(unit = "s") = 0.01 "Sampling period";
    parameter Real K = 1 "Gain";
    parameter Real Ti(unit = "s") = 0 "Integral time, or 0 for no integral action";
    parameter Real Td(unit = "s") = 0.04 "Derivative time";
    parameter Real N = 100 "Limit of the derivative's gain";
    Interfaces.RealInput y annotation(Placement(transformation(extent = {{-140, -20}, {-100, 20}})));
    Interfaces.BooleanInput trigger annotation(Placement(transformation(extent = {{-140, -80}, {-100, -40}})));
    Interfaces.RealOutput u(start = 0, fixed = true) annotation(Placement(transformation(extent = {{100, -10}, {120, 10}})));
  protected
    discrete Real I(start = 0, fixed = true), D(start = 0, fixed = true), previous(start = 0, fixed = true);
  equation
    when trigger then
      D = Td/(N*h + Td)*(pre(D) + N*K*(pre(previous) - y));
      u = K*(r - y) + pre(I) + D;
      I = pre(I) + (if Ti > 0 then K*h/Ti*(r - y) else 0);
      previous = y;
    end when;
    annotation(
      Icon(graphics = {
        Text(extent = {{-90, 40}, {90, -40}}, textString = "PID", textColor = {0, 96, 128})}),
      Documentation(info = "<html>
<p>The derivative acts on the measurement only, so a step in the set point gives no kick.</p>
</html>"));
  end PID;
end Examples;
