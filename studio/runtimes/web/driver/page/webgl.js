// Skips WebGL's drawing between pictures, as a software renderer takes up to a second for a frame.
//
// Every other call reaches the browser. A draw is skipped only if its target was also drawn in the
// frames just before, and has been wiped in this one: so what is drawn once, or builds up, is kept.
// The last frame's calls are noted, and run again when its pixels are needed.

const STEADY_FRAMES = 1; // Drawn before any is skipped, so that a frame starts as it ends.
const MAX_GL_CALLS = 200_000;
const GL_DRAWS = /^(draw(?!Buffers|ingBuffer)|multiDraw|blitFramebuffer)/;
const GL_CLEARS = /^clear($|Buffer)/;
const GL_READS = /^(readPixels|copyTex)/;
const GL_NOT_REPEATED =
  /^(create|delete|get|is|check|compile|link|shaderSource|attach|detach|validate|fence|client|finish|flush|texStorage|bindAttrib|make|lose|restore|constructor|readPixels)/;

const renderers = new WeakMap(); // By canvas.

class Renderer {
  constructor(gl) {
    Object.assign(this, { gl, calls: [], frameStart: 0, frame: -1, isBehind: false, maySkip: true });
    this.target = this.screen = { drawnIn: -2, streak: 0, wipedIn: -1 };
    this.targets = new WeakMap();
    this.keepsScreen = gl.getContextAttributes()?.preserveDrawingBuffer;
  }

  /** Notes a call, and says whether to skip it. */
  skips(owner, name, kind, method, given) {
    if (this.calls.length > MAX_GL_CALLS) this.paint();
    if (this.frame !== clock.frame) {
      if (!this.isBehind) this.calls = [];
      [this.frame, this.frameStart] = [clock.frame, this.calls.length];
    }
    if (kind === "other") this.follow(name, given);
    for (let i = 0; i < given.length; i++) {
      if (given[i] instanceof HTMLCanvasElement) paintCanvas(given[i]);
      // Engines fill the same small array again for each object. A large one is a whole heap.
      else if (typeof given[i] === "object" && given[i]?.length <= 16384) given[i] = given[i].slice();
    }
    this.calls.push([owner, method, given]);
    if (kind === "other") return false;
    const { target, screen } = this;
    if (target.drawnIn !== clock.frame) {
      target.streak = target.drawnIn === clock.frame - 1 ? target.streak + 1 : 0;
      target.drawnIn = clock.frame;
      if (target === screen) [this.calls, this.frameStart] = [this.calls.slice(this.frameStart), 0];
    }
    if (kind === "clear" || (target === screen && !this.keepsScreen)) target.wipedIn = clock.frame;
    const isSteady = target.streak >= STEADY_FRAMES && target.wipedIn === clock.frame;
    const skips = isSteady && this.maySkip && clock.hurried && this.paintedIn !== clock.frame;
    this.isBehind ||= skips;
    return skips;
  }

  follow(name, [kind, buffer]) {
    if (name === "bindFramebuffer" && kind !== WebGL2RenderingContext.READ_FRAMEBUFFER) {
      if (buffer && !this.targets.has(buffer)) this.targets.set(buffer, { drawnIn: -2, streak: 0 });
      this.target = buffer ? this.targets.get(buffer) : this.screen;
    } else if (name.startsWith("framebufferTexture")) {
      this.target.drawnIn = -2; // It is another picture now.
      this.target.streak = 0;
    } else if (name.startsWith("beginTransformFeedback") || name.startsWith("beginQuery")) {
      this.maySkip = false; // Its draws have results that the game reads.
    }
  }

  paint() {
    const calls = this.isBehind ? this.calls : [];
    Object.assign(this, { calls: [], frameStart: 0, isBehind: false, paintedIn: clock.frame });
    for (const [owner, method, given] of calls) {
      try {
        method.apply(owner, given);
      } catch {
        // It threw the first time too, or names a picture that has been closed since.
      }
    }
  }
}

function watchWebGL(owner, rendererOf) {
  for (const name in owner) {
    const method = Object.getOwnPropertyDescriptor(owner, name)?.value;
    if (typeof method !== "function") continue;
    const kind = GL_DRAWS.test(name) ? "draw" : GL_CLEARS.test(name) ? "clear" : "other";
    const [reads, isRepeated] = [GL_READS.test(name), !GL_NOT_REPEATED.test(name)];
    if (!reads && !isRepeated) continue;
    owner[name] = function (...given) {
      const renderer = rendererOf(this);
      if (reads) renderer.paint();
      if (!isRepeated || !renderer.skips(this, name, kind, method, given)) return method.apply(this, given);
    };
  }
}

let lastRenderer = { gl: null };

function rendererOfContext(gl) {
  if (lastRenderer.gl === gl) return lastRenderer;
  if (!renderers.has(gl.canvas)) renderers.set(gl.canvas, new Renderer(gl));
  return (lastRenderer = renderers.get(gl.canvas));
}

const extensionOwners = new WeakMap();
const watchedExtensions = new WeakSet();

for (const { prototype } of [WebGLRenderingContext, WebGL2RenderingContext]) {
  watchWebGL(prototype, rendererOfContext);
  const { getExtension } = prototype;
  prototype.getExtension = function (name) {
    const extension = getExtension.call(this, name);
    if (!extension) return extension;
    extensionOwners.set(extension, this);
    const methods = Object.getPrototypeOf(extension);
    if (!watchedExtensions.has(methods)) watchWebGL(methods, (each) => rendererOfContext(extensionOwners.get(each)));
    watchedExtensions.add(methods);
    return extension;
  };
}

function paintWebGL(canvas) {
  renderers.get(canvas)?.paint();
}
