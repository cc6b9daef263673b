// Getting a photo, and making it small.

// No encoder takes more than this.
const MAX_SIDE = 1024;
// A small file goes as it is, so that it gets the answer that it would get from curl.
const SMALL_BYTES = 300e3;
const SERVER_TYPES = ["image/jpeg", "image/png", "image/webp", "image/gif"];

const isTouch = () => matchMedia("(pointer: coarse)").matches;

// shrink returns the file to send, and a note on it. One that the browser cannot
// read goes as it is: the server reads TIFF, and says what to do with the rest.
async function shrink(file) {
  let bitmap;
  try {
    bitmap = await createImageBitmap(file); // upright, by its EXIF tag
  } catch {
    return { blob: file, visible: false, note: `This browser cannot show the file, so it is sent whole: ${fileSize(file.size)}.` };
  }
  const { width, height } = bitmap;
  const scale = Math.min(1, MAX_SIDE / Math.max(width, height));
  try {
    if (scale === 1 && file.size <= SMALL_BYTES && SERVER_TYPES.includes(file.type)) {
      return { blob: file, visible: true, note: `${width} × ${height}, ${fileSize(file.size)}` };
    }
    const size = [width, height].map((side) => Math.max(1, Math.round(side * scale)));
    const blob = await toJPEG(bitmap, ...size);
    return { blob, visible: true, note: `${size.join(" × ")}, ${fileSize(blob.size)}, from ${fileSize(file.size)}` };
  } finally {
    bitmap.close();
  }
}

function toJPEG(source, width, height) {
  const context = h("canvas", { width, height }).getContext("2d");
  context.fillStyle = "white"; // under what is transparent, as the server has it
  context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = "high";
  context.drawImage(source, 0, 0, width, height);
  return new Promise((resolve) => context.canvas.toBlob(resolve, "image/jpeg", 0.9));
}

// photo is a promise of the file to send, or null.
let photo = null;

function setPhoto(file) {
  if (!file) return;
  closeCamera();
  const shrinking = shrink(file);
  const mine = (photo = shrinking.then(({ blob }) => blob));
  shrinking.then(({ blob, visible, note }) => {
    if (photo !== mine) return;
    URL.revokeObjectURL($("preview").src);
    if (visible) $("preview").src = URL.createObjectURL(blob);
    else $("preview").removeAttribute("src");
    $("hint").textContent = file.name ?? "";
    showStage();
    notePhoto(note);
  });
  document.dispatchEvent(new Event("photochange"));
}

function notePhoto(text, isProblem = false) {
  $("photo-note").textContent = text;
  $("photo-note").classList.toggle("wrong", isProblem);
}

function showStage() {
  const filming = Boolean($("viewfinder").srcObject);
  $("viewfinder").hidden = $("cancel").hidden = !filming;
  $("choose").hidden = filming;
  $("preview").hidden = filming || !$("preview").src;
  $("hint").hidden = filming || !$("preview").hidden;
  $("take").textContent = filming ? "Capture" : "Take a photo";
}

async function takePhoto() {
  const video = $("viewfinder");
  if (video.srcObject) {
    if (video.videoWidth > 0) setPhoto(await toJPEG(video, video.videoWidth, video.videoHeight));
    return;
  }
  // A phone's own camera app is better, and plain HTTP gets no stream.
  if (isTouch() || !navigator.mediaDevices) return $("capture").click();
  try {
    const stream = await navigator.mediaDevices.getUserMedia({ video: { width: { ideal: 1280 }, facingMode: "environment" } });
    closeCamera();
    video.srcObject = stream;
    showStage();
  } catch (error) {
    notePhoto(`The camera cannot be used: ${error.message}`, true);
  }
}

function closeCamera() {
  for (const track of $("viewfinder").srcObject?.getTracks() ?? []) track.stop();
  $("viewfinder").srcObject = null;
  showStage();
}

if (isTouch()) $("hint").textContent = "Tap to add a photo";
$("choose").addEventListener("click", () => $("file").click());
$("stage").addEventListener("click", () => ($("viewfinder").srcObject ? takePhoto() : $("file").click()));
$("take").addEventListener("click", takePhoto);
$("cancel").addEventListener("click", () => {
  closeCamera();
  $("take").focus();
});
for (const input of [$("file"), $("capture")]) {
  input.addEventListener("change", () => {
    setPhoto(input.files[0]);
    input.value = ""; // so that the same file can be chosen again
  });
}
document.addEventListener("paste", (event) => {
  const { files, types } = event.clipboardData;
  // Text from a word processor comes with a picture of itself.
  if (files.length === 0 || (types.includes("text/plain") && types.includes("text/html"))) return;
  event.preventDefault();
  setPhoto(files[0]);
});
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  $("stage").classList.add("over");
});
document.addEventListener("dragleave", () => $("stage").classList.remove("over"));
document.addEventListener("drop", (event) => {
  $("stage").classList.remove("over");
  const [file] = event.dataTransfer.files;
  if (!file && event.target.matches("input")) return;
  event.preventDefault();
  if (file) setPhoto(file);
  else notePhoto("That was a link or text. Save the picture, or copy and paste it.", true);
});

