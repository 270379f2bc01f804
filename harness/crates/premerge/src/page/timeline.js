// Fills a canvas with a lane for each of a platform's workers. A lane is [row, start, row, start, ...].
function drawTimeline(canvas, platform, { isShown, describe, choose }) {
  const [LEFT, TOP] = [72, 20];
  const laneHeight = Math.max(2, Math.min(26, Math.floor(1200 / platform.lanes.length)));
  const [width, height] = [canvas.clientWidth, TOP + laneHeight * platform.lanes.length];
  const eachTest = (lane, visit) => {
    for (let at = 0; at < lane.length; at += 2) visit(lane[at], lane[at + 1], platform.times[lane[at]]);
  };
  let end = 1;
  platform.lanes.forEach((lane) => eachTest(lane, (_, start, time) => (end = Math.max(end, start + time))));
  const scale = (width - LEFT) / end;

  canvas.style.height = `${height}px`;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const colourOf = (state) => {
    canvas.className = state;
    return getComputedStyle(canvas).color;
  };
  pen.font = "11px system-ui, sans-serif";
  pen.textBaseline = "middle";
  pen.fillStyle = colourOf("s");
  for (let tick = 0; tick < 5; tick++) {
    const x = LEFT + (tick * (width - LEFT)) / 5;
    pen.fillRect(x, 2, 1, TOP - 6);
    pen.fillText(duration((tick * end) / 5), x + 4, 9);
  }
  if (laneHeight >= 12) {
    platform.lanes.forEach((_, at) => pen.fillText(`Worker ${at + 1}`, 0, TOP + (at + 0.5) * laneHeight));
  }
  // Failures go last, so that a short one is not painted over.
  for (const state of "sprkf") {
    pen.fillStyle = colourOf(state);
    platform.lanes.forEach((lane, at) =>
      eachTest(lane, (row, start, time) => {
        if (platform.states[row] !== state) return;
        pen.globalAlpha = isShown(row) ? 1 : 0.15;
        const length = time * scale > 3 ? time * scale - 1 : Math.max(time * scale, "kf".includes(state) ? 1.5 : 0.1);
        pen.fillRect(LEFT + start * scale, TOP + at * laneHeight, length, Math.max(1, laneHeight - 3));
      }),
    );
  }

  const testAt = (event) => {
    const moment = (event.offsetX - LEFT) / scale;
    let found;
    eachTest(platform.lanes[Math.floor((event.offsetY - TOP) / laneHeight)] ?? [], (row, start, time) => {
      const isHit = start - 1 / scale <= moment && moment <= start + time + 1 / scale;
      if (isHit && (found === undefined || !"kf".includes(platform.states[found]))) found = row;
    });
    return found;
  };
  canvas.onmousemove = (event) => (canvas.title = describe(testAt(event)));
  canvas.onclick = (event) => choose(testAt(event));
}
