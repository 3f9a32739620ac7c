// Which plates several frames agree on.

import { comparable, isPiece, shared } from "./texts.js";

const FRAMES = 3;
const CONFIDENCE = 0.7;
// What another text must reach to take the place of one that was agreed too soon.
const CORRECTION = 0.5;
// What a longer text must reach to overrule its pieces: a bolt or a rim can pass for one more character.
const CLEAR = 0.85;
// Only the best readings vote, and those nearly as sure, so a long wait in poor view cannot drown a short clear one.
const BALLOTS = 10;
const AS_SURE = 0.1;
const KEPT = 30;
// A plate is gone when it is missed for so many frames and so long, whichever takes longer on this device.
const GONE_FRAMES = 5;
const GONE_MS = 1500;

const centre = ({ corners: [a, , c] }) => [(a[0] + c[0]) / 2, (a[1] + c[1]) / 2];
const width = ({ corners: [a, b] }) => Math.hypot(b[0] - a[0], b[1] - a[1]);
const apart = (one, other) => Math.hypot(...centre(one).map((x, axis) => x - centre(other)[axis])) / width(one);
const surestFirst = (one, other) => other.confidence - one.confidence;
const total = (readings) => readings.reduce((sum, reading) => sum + reading.confidence, 0);
const byText = (readings) => [...new Set(readings.map(({ key }) => key))].map((key) => readings.filter((each) => each.key === key));

// One plate, from frame to frame.
class Track {
  readings = [];

  // How ill a reading fits, or Infinity. Another text must be much like the last, and near it.
  misfit(reading) {
    const { key } = this.last;
    if (this.readings.some((each) => each.key === reading.key)) return 0;
    const alike = shared(key, reading.key) >= Math.max(3, Math.min(key.length, reading.key.length) - 2);
    return alike && apart(reading, this.last) < 1.5 ? 1 + apart(reading, this.last) : Infinity;
  }

  add(reading, frame, time) {
    this.since ??= time;
    Object.assign(this, { last: reading, frame, time });
    // The best of each text are kept, so that many sure readings of a piece do not keep out the whole.
    const groups = byText([reading, ...this.readings].sort(surestFirst)).slice(0, BALLOTS);
    this.readings = groups.flatMap((group) => group.slice(0, KEPT)).sort(surestFirst);
  }

  // The text that enough frames agree on, with its confidence, or null.
  vote() {
    const clear = byText(this.readings).filter((group) => group.length >= FRAMES && total(group) / group.length >= CLEAR);
    // A partly hidden plate reads as a piece of its text, and surely, so the pieces of a clear text do not vote.
    const wholes = this.readings.filter(({ key }) => !clear.some(([whole]) => isPiece(key, whole.key)));
    const voters = wholes.filter(({ confidence }) => confidence >= wholes.slice(0, BALLOTS).at(-1).confidence - AS_SURE);
    const [agreeing] = byText(voters).sort((a, b) => total(b) - total(a));
    // Frames of one plate share their faults, so the confidence is a mean and does not grow with their number.
    const confidence = total(agreeing) / voters.length;
    const needed = this.text && comparable(this.text) !== agreeing[0].key ? CORRECTION : CONFIDENCE;
    return agreeing.length >= FRAMES && confidence >= needed ? { text: agreeing[0].text, confidence, since: this.since } : null;
  }
}

export class Agreement {
  #tracks = [];
  #frame = 0;

  // Takes a frame's plates, and gives them back, each with what is `agreed` on it or null.
  // Where that has changed, `agreed.replaces` is the text that was agreed before.
  update(plates, time) {
    const frame = ++this.#frame;
    this.#tracks = this.#tracks.filter((track) => frame - track.frame <= GONE_FRAMES || time - track.time <= GONE_MS);
    const readings = plates.map((plate) => ({ ...plate, key: comparable(plate.text) }));
    const pairs = readings.flatMap((reading) => this.#tracks.map((track) => ({ reading, track, misfit: track.misfit(reading) })));
    const tracks = new Map();
    for (const { reading, track } of pairs.filter(({ misfit }) => misfit < Infinity).sort((a, b) => a.misfit - b.misfit)) {
      if (!tracks.has(reading) && ![...tracks.values()].includes(track)) tracks.set(reading, track);
    }
    return readings.map((reading) => {
      const track = tracks.get(reading) ?? new Track();
      if (!tracks.has(reading)) this.#tracks.push(track);
      track.add(reading, frame, time);
      const agreed = track.vote();
      if (agreed && track.text && comparable(track.text) !== comparable(agreed.text)) agreed.replaces = track.text;
      track.text = agreed?.text ?? track.text;
      return { ...reading, agreed };
    });
  }
}
