// The timeline's axis: seconds of footage, with the sources laid end to end.

export const footageAxis = (data) => {
  const { sources } = data;
  const byName = new Map(sources.map((source) => [source.source, source]));
  const place = (name, time) => byName.get(name).offset + time;
  const total = sources.reduce((sum, source) => sum + source.duration, 0);

  function indexAt(second) {
    let [low, high] = [0, sources.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (sources[middle].offset <= second) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  const unread = data.unread
    .filter(([name]) => byName.has(name))
    .map(([name, start, end]) => [place(name, start ?? 0), place(name, end ?? byName.get(name).duration)]);

  return {
    sources,
    byName,
    total,
    unread,
    indexAt,
    span: ({ source, start, length }) => [place(source, start), place(source, start) + length],
    /** The source at a second of footage, the position in it and, if known, the date and time of day. */
    at(second) {
      const source = sources[indexAt(second)];
      const time = second - source.offset;
      const [changedAt, step] = source.change ?? [Infinity, 0]; // of daylight saving
      const shown = source.clock + time + (time >= changedAt ? step : 0);
      const stamp = source.clock === null ? null : new Date((shown + 1e-3) * 1000).toISOString();
      return { source, time, date: stamp?.slice(0, 10), clock: stamp?.slice(11, 19) };
    },
  };
};
