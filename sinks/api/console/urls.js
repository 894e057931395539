// Addresses as people write them. The API gives them normalised: hosts in Punycode, and paths percent-encoded.

/** For showing, never for following. What would hide or reorder text stays encoded. */
export function readable(url) {
  const decoded = (run) => {
    try {
      return decodeURI(run).replace(/[\p{C}\p{Z}]/gu, encodeURIComponent);
    } catch {
      return run; // it is in another encoding than UTF-8
    }
  };
  return url.replace(/^(https?:\/\/)([^/:?#]+)/i, (_, scheme, host) => scheme + readableHost(host))
    .replace(/(%[89a-f][0-9a-f])+/gi, decoded);
}

/** A label that mixes Latin with Cyrillic or Greek letters stays in Punycode, since it may pose as another. */
export function readableHost(host) {
  return host.replace(/(?<![^.])xn--([a-z0-9-]+)/g, (label, code) => {
    const text = fromPunycode(code);
    return !text || /[\p{C}\p{Z}]/u.test(text) || (/[a-z]/.test(text) && /[\p{sc=Cyrl}\p{sc=Grek}]/u.test(text)) ? label : text;
  });
}

/** RFC 3492, section 6.2. Browsers encode it and offer no way back. Null if it is not valid. */
function fromPunycode(code) {
  const cut = code.lastIndexOf("-");
  const letters = [...code.slice(0, Math.max(cut, 0))];
  const digits = [...code.slice(cut + 1)].map((digit) => (parseInt(digit, 36) + 26) % 36);
  let [point, place, bias, damping] = [128, 0, 72, 700];
  while (digits.length) {
    let delta = 0;
    for (let k = 36, weight = 1; ; k += 36) {
      if (!digits.length) return null;
      const [digit, threshold] = [digits.shift(), Math.min(26, Math.max(1, k - bias))];
      delta += digit * weight;
      if (digit < threshold) break;
      weight *= 36 - threshold;
    }
    const size = letters.length + 1;
    point += Math.floor((place + delta) / size);
    if (point > 0x10ffff) return null;
    place = (place + delta) % size;
    letters.splice(place++, 0, String.fromCodePoint(point));
    delta = Math.floor(delta / damping);
    delta += Math.floor(delta / size);
    for (bias = 0; delta > 455; bias += 36) delta = Math.floor(delta / 35);
    [bias, damping] = [bias + Math.floor((36 * delta) / (delta + 38)), 2];
  }
  return letters.join("");
}
