within Wiretime;
package Internal "The calls into wiretime"
  class Handle "A network inside wiretime"
    extends ExternalObject;

    function constructor
      input String name, protocol, source;
      input Integer nodes;
      input String names, settings;
      output Handle handle;
      external "C" handle = wiretime_create(name, protocol, source, nodes, names, settings)
        annotation(Include = "#include \"wiretime_modelica.c\"", IncludeDirectory = "modelica://Wiretime/Resources/Include");
    end constructor;

    function destructor
      input Handle handle;
      external "C" wiretime_destroy(handle)
        annotation(Include = "#include \"wiretime_modelica.c\"", IncludeDirectory = "modelica://Wiretime/Resources/Include");
    end destructor;
  end Handle;

  function addressOf "The address of a network. That of a node is this plus its number"
    input Handle handle;
    output Real address;
    external "C" address = wiretime_address(handle)
      annotation(Include = "#include \"wiretime_modelica.c\"", IncludeDirectory = "modelica://Wiretime/Resources/Include");
  end addressOf;

  impure function declare "Gives a sender its flow, before the network starts"
    input Real address;
    input String name;
    input Integer to;
    input String keys;
    output Integer number;
    external "C" number = wiretime_declare(address, name, to, keys)
      annotation(Include = "#include \"wiretime_modelica.c\"", IncludeDirectory = "modelica://Wiretime/Resources/Include");
  end declare;

  impure function send "Queues a message, and gives a count that grows with each"
    input Real address;
    input Integer number;
    input Real t;
    input Boolean reply;
    input Real delay, u[:];
    output Real sends;
    external "C" sends = wiretime_send(address, number, t, reply, delay, u, size(u, 1))
      annotation(Include = "#include \"wiretime_modelica.c\"", IncludeDirectory = "modelica://Wiretime/Resources/Include");
  end send;

  impure function run "Runs the next event, but never past t. The first n rows of points place the nodes"
    input Real address, t, points[:, 2];
    input Integer n;
    output Real now, deliveries;
    external "C" wiretime_run(address, t, points, n, now, deliveries)
      annotation(Include = "#include \"wiretime_modelica.c\"", IncludeDirectory = "modelica://Wiretime/Resources/Include");
  end run;

  impure function nextEvent "When the network must next run"
    input Real address;
    output Real t;
    external "C" t = wiretime_next_event(address)
      annotation(Include = "#include \"wiretime_modelica.c\"", IncludeDirectory = "modelica://Wiretime/Resources/Include");
  end nextEvent;

  impure function receive "The latest message at a node, and how many there have been"
    input Real address;
    input Integer from, n;
    output Real y[n];
    output Integer count;
    output Real total;
    output Real delay;
    external "C" wiretime_receive(address, from, y, size(y, 1), count, total, delay)
      annotation(Include = "#include \"wiretime_modelica.c\"", IncludeDirectory = "modelica://Wiretime/Resources/Include");
  end receive;

  function number "A number as a scenario writes it"
    input Real value;
    output String text;
  algorithm
    text := String(value, significantDigits = 15);
  end number;

  function quantity "A key with a unit, as a scenario writes it"
    input String key;
    input Real value;
    input String unit;
    output String text;
  algorithm
    text := key + " = '" + number(value) + unit + "', ";
  end quantity;

  function nodeList "Node numbers as a list of names, where 0 is nobody"
    input Integer nodes[:];
    output String text;
  algorithm
    text := "[";
    for i in 1:size(nodes, 1) loop
      text := text + "'" + (if nodes[i] == 0 then "" else String(nodes[i])) + "', ";
    end for;
    text := text + "]";
  end nodeList;

  function shareTable "Each node's share"
    input Real shares[:];
    output String text;
  algorithm
    text := "{";
    for i in 1:size(shares, 1) loop
      text := text + String(i) + " = " + number(shares[i]) + ", ";
    end for;
    text := text + "}";
  end shareTable;

  function cableList "Pairs of nodes"
    input Integer cables[:, 2];
    output String text;
  algorithm
    text := "[";
    for i in 1:size(cables, 1) loop
      text := text + nodeList(cables[i, :]) + ", ";
    end for;
    text := text + "]";
  end cableList;

  function irtList "The rows of a PROFINET schedule"
    input Real rows[:, 5];
    output String text;
  algorithm
    text := "[";
    for i in 1:size(rows, 1) loop
      text := text + "{id = " + number(rows[i, 1]) + ", " + quantity("from", rows[i, 2], "") + quantity("to", rows[i, 3], "")
        + quantity("start", rows[i, 4], "s") + quantity("duration", rows[i, 5], "s") + "}, ";
    end for;
    text := text + "]";
  end irtList;

  function nodeSettings "Sets one key of each node"
    input String key;
    input Real values[:];
    input String unit;
    output String text;
  algorithm
    text := "";
    for i in 1:size(values, 1) loop
      text := text + "node." + String(i) + "." + key + "=" + number(values[i]) + unit + "\n";
    end for;
  end nodeSettings;

  function lines "One item on each line"
    input String items[:];
    output String text;
  algorithm
    text := "";
    for i in 1:size(items, 1) loop
      text := text + items[i] + "\n";
    end for;
  end lines;
end Internal;
