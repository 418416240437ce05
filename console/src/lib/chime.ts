import { Signal } from "./signal";

/** Browsers stay silent until the page has been touched. */
export const canChime = new Signal(false);

const audio = new AudioContext();
const noteState = () => canChime.set(audio.state === "running");
audio.addEventListener("statechange", noteState);
noteState();
addEventListener("click", () => audio.resume());

export function chime() {
  navigator.vibrate?.(200);
  if (!canChime.get()) return;
  [659, 880, 1319].forEach((frequency, index) => {
    const start = audio.currentTime + index * 0.14;
    const [tone, volume] = [new OscillatorNode(audio, { frequency }), new GainNode(audio)];
    volume.gain.setValueAtTime(0.3, start).exponentialRampToValueAtTime(0.001, start + 0.7);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 0.7);
  });
}
