// Lays out a PRP network as it is usually drawn: LAN A above, LAN B below, and the nodes between them.

/** The tree of the LAN behind each device's link on one side, from its centre. `null` if there is more than one LAN. */
function lanTree(devices, neighbours, side) {
  const doubled = devices.filter((device) => device.lans);
  const within = neighbours.map((others, at) =>
    devices[at].lans ? [] : others.filter((other) => !devices[other].lans),
  );
  const { depth, parent, order } = explore(within, centreOf(within, doubled[0].lans[side]));
  if (doubled.some(({ lans }) => depth[lans[side]] < 0 || depth[lans[1 - side]] >= 0)) return null;
  const children = devices.map(() => []);
  devices.forEach(({ lans }, at) => (lans || depth[at] > 0) && children[lans ? lans[side] : parent[at]].push(at));
  return { depth, order, children };
}

/** The leaves of a tree from left to right, with those of each device amid its branches. */
function leavesOf({ order, children }) {
  const [leaves, pending] = [[], [order[0]]];
  while (pending.length) {
    const device = pending.pop();
    const branches = children[device].filter((child) => children[child].length);
    const inTurn = branches
      .toSpliced(
        branches.length >> 1,
        0,
        children[device].filter((child) => !children[child].length),
      )
      .flat();
    if (inTurn.length) inTurn.reverse().forEach((child) => pending.push(child));
    else leaves.push(device);
  }
  return leaves;
}

/** `null` unless the network is two LANs, with little else behind its RedBoxes. */
function twoLans(devices, neighbours) {
  const trees = devices.some((device) => device.lans)
    ? [0, 1].map((side) => lanTree(devices, neighbours, side))
    : [null];
  if (trees.includes(null)) return null;
  const row = leavesOf(trees[0]);
  const insertAfter = (other, device) => row.splice(row.indexOf(other) + 1, 0, device);
  leavesOf(trees[1]).forEach((leaf, at, leaves) => devices[leaf].lans || insertAfter(leaves[at - 1], leaf));
  const isOutside = (at) => !devices[at].lans && trees.every(({ depth }) => depth[at] < 0);
  const { parent, order } = explore(neighbours, row[0]);
  const outside = order.filter(isOutside);
  if (order.length < devices.length || outside.length > row.length / 2) return null;
  outside.forEach((device) => insertAfter(parent[device], device));

  // Neighbours in the row stand at different heights, to leave room for their names.
  const [levels, points] = [row.length > 6 ? 3 : 1, []];
  let turn = 0;
  row.forEach((device, at) => {
    turn = at > 0 && neighbours[device][0] === neighbours[row[at - 1]][0] ? turn + 1 : 0;
    points[device] = [at, 0.42 * ((turn % levels) - (levels - 1) / 2)];
  });
  trees.forEach(({ depth, order, children }, side) => {
    const switches = order.filter((device) => children[device].length);
    const deepest = depth[switches.at(-1)];
    for (const device of switches.reverse()) {
      const xs = children[device].map((child) => points[child][0]);
      points[device] = [(least(xs) + greatest(xs)) / 2, (2 * side - 1) * (2 - (0.9 * depth[device]) / (deepest || 1))];
    }
  });
  // A name to the side would stand between two devices. Those of switches go where there are fewer links.
  const side = (y) => (Math.abs(y) < 1 ? -1 : Math.abs(y) < 2 ? -Math.sign(y) : Math.sign(y));
  return points.map(([x, y]) => ({ x: row.length > 1 ? x / (row.length - 1) : 0.5, y: 0.5 + y / 4, side: side(y) }));
}
