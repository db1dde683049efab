const pen = c.getContext('2d'); let x = 100;
addEventListener('keydown', () => { x += 30; });
(function frame() {
  pen.fillStyle = '#124'; pen.fillRect(0, 0, 640, 480);
  pen.fillStyle = '#fc3'; pen.fillRect(x % 560, 200, 80, 80);
  requestAnimationFrame(frame);
})();
