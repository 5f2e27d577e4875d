/* exported decodeBlurHash, makePlaceholder, makeWaveform */

const BASE_83 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz#$%*+,-.:;=?@[]^_{|}~";

/**
 * @param {string} hash
 * @param {number} side
 * @returns {Uint8ClampedArray | null} A square of RGBA pixels, or null for a malformed hash.
 */
function decodeBlurHash(hash, side) {
  const digits = Array.from(hash, (character) => BASE_83.indexOf(character));
  const columns = (digits[0] % 9) + 1;
  const rows = Math.floor(digits[0] / 9) + 1;
  if (digits.includes(-1) || digits.length !== 4 + 2 * columns * rows) return null;

  const average = digits.slice(2, 6).reduce((sum, digit) => sum * 83 + digit);
  const terms = [[16, 8, 0].map((shift) => {
    const code = ((average >> shift) & 255) / 255;
    return code <= 0.04045 ? code / 12.92 : ((code + 0.055) / 1.055) ** 2.4;
  })];
  for (let at = 6; at < digits.length; at += 2) {
    terms.push([361, 19, 1].map((weight) => {
      const root = ((Math.floor((digits[at] * 83 + digits[at + 1]) / weight) % 19) - 9) / 9;
      return (root * Math.abs(root) * (digits[1] + 1)) / 166;
    }));
  }

  const pixels = new Uint8ClampedArray(side * side * 4).fill(255);
  for (let pixel = 0; pixel < side * side; pixel += 1) {
    const x = (Math.PI * ((pixel % side) + 0.5)) / side;
    const y = (Math.PI * (Math.floor(pixel / side) + 0.5)) / side;
    const waves = terms.map((_, term) => Math.cos(x * (term % columns)) * Math.cos(y * Math.floor(term / columns)));
    for (let channel = 0; channel < 3; channel += 1) {
      const light = terms.reduce((sum, term, index) => sum + term[channel] * waves[index], 0);
      pixels[pixel * 4 + channel] = 255 * (light <= 0.0031308 ? light * 12.92 : 1.055 * light ** (1 / 2.4) - 0.055);
    }
  }
  return pixels;
}

/**
 * The BlurHash needs no request, so it shows at once; the blurred image covers it on arrival.
 * @param {Story} story
 * @param {"eager" | "lazy"} loading
 */
function makePlaceholder(story, loading) {
  const side = 12;
  const layers = document.createElement("span");
  layers.className = "placeholder";
  const pixels = story.blurHash && decodeBlurHash(story.blurHash, side);
  if (pixels) {
    const canvas = layers.appendChild(document.createElement("canvas"));
    canvas.width = side;
    canvas.height = side;
    const context = canvas.getContext("2d");
    if (context) context.putImageData(new ImageData(pixels, side), 0, 0);
  }
  if (story.placeholder) {
    const image = layers.appendChild(new Image());
    image.alt = "";
    image.setAttribute("loading", loading);
    image.addEventListener("error", () => image.remove());
    image.src = story.placeholder;
  }
  return layers;
}

/**
 * Bars that light up as far as the element's `--progress` says.
 * @param {number[]} peaks
 */
function makeWaveform(peaks) {
  const loudest = Math.max(0.01, ...peaks);
  const waveform = document.createElement("span");
  waveform.className = "waveform";
  peaks.forEach((peak, place) => {
    const bar = waveform.appendChild(document.createElement("i"));
    bar.style.height = `${(100 * peak) / loudest}%`;
    bar.style.setProperty("--place", String(place / peaks.length));
  });
  return waveform;
}
