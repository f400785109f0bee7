model Checks "Every block of the library, in one model so that it is compiled once"
  import Wiretime.{Examples, Networks, Nodes};

  Examples.NetworkedPID csmaCd;
  Examples.NetworkedPID csmaAmp(redeclare Networks.CsmaAmp network(rate = 80e3, minFrame = 80));
  Examples.NetworkedPID can(redeclare Networks.Can network(rate = 40e3));
  Examples.NetworkedPID roundRobin(redeclare Networks.RoundRobin network(rate = 80e3, minFrame = 80));
  Examples.NetworkedPID fdma(redeclare Networks.Fdma network(rate = 80e3, minFrame = 80, shares = {0.5, 0.25, 0.25}));
  Examples.NetworkedPID tdma(redeclare Networks.Tdma network(rate = 80e3, minFrame = 80, slot = 80, schedule = {1, 2, 1, 3}));
  Examples.NetworkedPID switched(redeclare Networks.Switched network(rate = 80e3, minFrame = 80));
  Examples.NetworkedPID flexRay(redeclare Networks.FlexRay network(rate = 80e3, minFrame = 80, slot = 80, minislot = 80),
    sensor(staticSegment = true));
  Examples.NetworkedPID profinet(redeclare Networks.Profinet network(rate = 80e3, minFrame = 80, nrt = 160,
    irt = [7, 2, 3, 0, 1e-3]), sensor(id = 7));
  Examples.NetworkedPID wlan(redeclare Networks.Wlan network(simplified = true));
  Examples.Gateway gateway;
  Examples.MovingNode moving;

  model Pair "One periodic flow"
    replaceable Networks.CsmaAmp network constrainedby Wiretime.Interfaces.Network;
    Nodes.PeriodicSender sender(to = 2, period = 0.01, u = time);
    Nodes.Receiver receiver;
  equation
    connect(sender.port, network.portIn[1]);
    connect(network.portOut[2], receiver.port);
  end Pair;

  Pair wpan(redeclare Networks.Wpan network);
  Pair thirds(redeclare Networks.Fdma network(nodes = 3, rate = 1536e3));
  Pair lossy(network(lossProbability = 0.3));
  Pair lossyToo(network(lossProbability = 0.3));
  Pair ethernet(redeclare Networks.Scenario network(file = "bay.toml", nodeNames = {"relay", "breaker"},
    set = {"switch.bay.latency=10us"}));

  // Three senders on two nodes send in one instant, and the last of them to all.
  parameter Integer to = 3 annotation(Evaluate = false);
  Networks.Can bus(nodes = 3, rate = 100e3);
  Nodes.PeriodicArraySender late(to = to, id = 9, bits = 100, period = 0.01, u = {1, 2});
  Nodes.PeriodicArraySender first(to = 2, id = 1, bits = 100, period = 0.01, u = {3, 4});
  Nodes.PeriodicSender second(to = 0, id = 5, keys = "payload = '0B'", period = 0.01, u = 5);
  Nodes.ArrayReceiver gotLate(from = 1), gotFirst;
  Nodes.Receiver gotSecond(from = 2), gotSecondToo;
equation
  connect(late.port, bus.portIn[1]);
  connect(first.port, bus.portIn[1]);
  connect(second.port, bus.portIn[2]);
  connect(bus.portOut[1], gotSecondToo.port);
  connect(bus.portOut[2], gotFirst.port);
  connect(bus.portOut[3], gotLate.port);
  connect(bus.portOut[3], gotSecond.port);
  annotation(experiment(StopTime = 1, Interval = 0.001, Tolerance = 1e-10));
end Checks;
