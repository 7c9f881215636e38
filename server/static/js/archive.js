// What the viewer and the tiles show of a file itself: its facts and, for a video, its player and frames.

import { api, url } from "./api.js";
import { fill, h } from "./dom.js";
import { extras } from "./extras.js";
import { thumbnailUrl } from "./picture.js";
import { link } from "./routes.js";
import { button, icon, reword } from "./widgets.js";
import { clock, date } from "./words.js";

extras.badges.push(
  ({ time }) => time != null && h("span.time", { title: "A frame of a video" }, icon("play"), clock(time)),
);
extras.viewer.push((shown) => shown.card.time != null && player(shown), facts);

function player({ card, stage, signal }) {
  const frames = h("div.frames", { role: "group", "aria-label": "The video's frames" });
  const advice = h("small", { role: "status" });
  const start = `Play from ${clock(card.time)}`;
  const toggle = button(start, () => (layer ? lay(null) : play(card)), { symbol: "play", key: "P" });
  let layer = null;
  let playable = true;

  function lay(element) {
    layer?.pause?.();
    layer?.remove();
    layer = element;
    if (layer) stage.append(layer);
    reword(toggle, layer ? "Back to the frame" : start);
    toggle.hidden = !playable && !layer;
  }

  function play(frame) {
    if (!playable) return lay(h("img.player", { alt: "", src: url(`pictures/${frame.picture}/preview`) }));
    const src = `${url(`pictures/${card.picture}/video`)}#t=${frame.time}`;
    function fail() {
      playable = false;
      advice.textContent = "This browser cannot play the video. These are its frames.";
      if (layer === video) lay(null);
    }
    // With a codec that it lacks, a browser may play only the sound.
    const onloadeddata = () => video.videoWidth || fail();
    const video = h("video.player", {
      src,
      controls: "",
      autoplay: "",
      playsinline: "",
      onerror: fail,
      onloadeddata,
    });
    lay(video);
  }

  const frameButton = (frame) =>
    h(
      "button",
      {
        "aria-label": clock(frame.time),
        "aria-current": frame.time === card.time,
        onclick: () => play(frame),
      },
      h("img", { loading: "lazy", alt: "", src: thumbnailUrl(frame.picture) }),
      h("span", null, clock(frame.time)),
    );
  api.peek(`pictures/${card.picture}/frames`).then(
    (answer) => fill(frames, answer.frames.map(frameButton)),
    (error) => (advice.textContent = error.message),
  );
  signal.addEventListener("abort", () => lay(null));
  return h("div.video", null, toggle, advice, frames);
}

const DATE_SOURCES = {
  exif: "EXIF",
  xmp: "the file's XMP",
  iptc: "IPTC",
  video: "the video's tags",
  sidecar: "an XMP sidecar",
  takeout: "Google Takeout",
  name: "the file's name",
};

function dateSource({ taken_from: source, is_utc: isUtc }) {
  const zone = isUtc ? ", in UTC; its time zone is not known" : "";
  return source && [h("br"), h("small", null, `From ${DATE_SOURCES[source]}${zone}`)];
}

function facts({ card, details }) {
  const list = h("dl.facts.said");
  const fact = (name, ...values) => values[0] && [h("dt", null, name), h("dd", null, values)];
  const filter = (name, value, text = value) => h("a", { href: link("", { [name]: value }) }, text);
  const filters = (name, values) => values.flatMap((value) => [", ", filter(name, value)]).slice(1);
  details.then((answer) => {
    const own = answer.facts.find(({ path }) => path === card.path);
    if (!own) return;
    const { taken, places, camera, rating, caption, keywords } = own;
    fill(
      list,
      fact("Caption", caption),
      fact("Taken", taken && filter("taken", taken.slice(0, 10), date(taken)), dateSource(own)),
      fact("Place", ...filters("place", places)),
      fact("Keywords", ...filters("keyword", keywords)),
      fact("Camera", camera && filter("camera", camera)),
      fact("Rating", rating < 0 ? "Rejected" : "★".repeat(rating)),
    );
  });
  return list;
}
