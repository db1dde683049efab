"""A picture service on loopback, which keeps to the real rules of one of three kinds.

The rules and the errors are those of OpenAI's and OpenRouter's API specifications, of bug reports
that quote them, and of stable-diffusion.cpp's source. Each valid request for a picture takes the
next step: its bytes, a `Fail`, or a function that is given the handler.
"""

import base64
import email
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from studio.models.images.service import PictureService
from tests.support.samples.art import png
from tests.support.servers.model_errors import Fail

KEY = "sk-made-up-7c1f09aa52e3"
MAGENTA, YELLOW = (255, 0, 255), (250, 210, 40)
MODELS = {"openai": "gpt-image-2.6-flare", "openrouter": "google/gemini", "local": "sd-cpp-local"}

_RATIOS = {"type": "enum", "values": ["1:1", "16:9", "9:16"]}
_ROUTER_MODELS = {
    "google/gemini": {
        "aspect_ratio": _RATIOS,
        "input_references": {"type": "range", "min": 0, "max": 14},
    },
    "openai/gpt": {
        "background": {"type": "enum", "values": ["auto", "transparent", "opaque"]},
        "quality": {"type": "enum", "values": ["auto", "low", "medium", "high"]},
        "input_references": {"type": "range", "min": 0, "max": 1},
    },
    "krea/krea": {"aspect_ratio": _RATIOS},
}
_OPENAI_MODELS = ("gpt-5", "gpt-image-2", "gpt-image-2.6-flare")
_OPENAI_FIELDS = {
    "size": ("auto", "1024x1024", "1536x1024", "1024x1536"),
    "quality": ("auto", "low", "medium", "high"),
    "background": ("auto", "opaque", "transparent"),
    "n": (1, "1"),
}


def figure(colour=YELLOW, behind=MAGENTA):
    """A picture of 64 by 64 with a figure of 20 by 30 in it."""
    return png(64, 64, lambda x, y: colour if 10 <= x < 30 and 20 <= y < 50 else behind)


def openai_error(status, message, code=None, kind="invalid_request_error", param=None):
    return Fail(status, {"error": {"message": message, "type": kind, "param": param, "code": code}})


def router_error(status, message):
    return Fail(status, {"error": {"message": message, "code": status}})


MODERATED = openai_error(
    400,
    "Your request was rejected by the safety system. safety_violations=[violence].",
    "moderation_blocked",
    "image_generation_user_error",
)


class PictureServer(ThreadingHTTPServer):
    def __init__(self, kind="openai", steps=()):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.kind, self.steps = kind, list(steps)
        self.base = "/api/v1" if kind == "openrouter" else "/v1"
        self.url = f"http://127.0.0.1:{self.server_port}{self.base}"
        self.orders, self.rejected, self.paths, self.keys = [], [], [], set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def service(self, model=None, price=None):
        return PictureService(self.kind, self.url, model or MODELS[self.kind], price)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that hangs up on too large an answer is no fault."""


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body, headers=(), length=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **dict(headers)}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(length or len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        kind, route = self.server.kind, self._route()
        if route != "/images/models" and (failure := self._wrong_key()):
            self.answer(failure.status, failure.body)
        elif (kind, route) == ("openrouter", "/key"):
            self.answer(200, {"data": {"limit": None}})
        elif (kind, route) == ("openrouter", "/images/models"):
            models = [{"id": k, "supported_parameters": v} for k, v in _ROUTER_MODELS.items()]
            self.answer(200, {"data": models})
        elif kind != "openrouter" and route == "/models":
            names = _OPENAI_MODELS if kind == "openai" else [MODELS["local"]]
            self.answer(200, {"data": [{"id": n, "created": at} for at, n in enumerate(names)]})
        else:
            self.answer(404, b"")

    def do_POST(self):
        server, route, order = self.server, self._route(), self._order()
        routes = (
            ["/images"] if server.kind == "openrouter" else ["/images/generations", "/images/edits"]
        )
        failure = self._wrong_key() or _RULES[server.kind](route, order)
        if route not in routes or failure:
            server.rejected.append(failure)
            return self.answer(*((failure.status, failure.body) if failure else (404, b"")))
        server.orders.append(order | {"route": route})
        step = server.steps.pop(0) if server.steps else figure()
        if isinstance(step, Fail):
            return self.answer(step.status, step.body, step.headers)
        if callable(step):
            return step(self)
        usage = {
            "openai": {"usage": {"input_tokens": 50, "output_tokens": 1000}},
            "openrouter": {"usage": {"prompt_tokens": 9, "completion_tokens": 90, "cost": 0.04}},
        }
        data = [{"b64_json": base64.b64encode(step).decode()}]
        return self.answer(200, {"created": 1, "data": data} | usage.get(server.kind, {}))

    def _route(self):
        self.server.paths.append(self.path)
        self.server.keys.add(self.headers["Authorization"])
        return self.path.removeprefix(self.server.base)

    def _wrong_key(self):
        given = (self.headers["Authorization"] or "").removeprefix("Bearer ")
        if self.server.kind == "local" or given == KEY:
            return None
        if self.server.kind == "openrouter":
            return router_error(401, "User not found.")
        return openai_error(401, f"Incorrect API key provided: {given}.", "invalid_api_key")

    def _order(self):
        body, kind = (
            self.rfile.read(int(self.headers["Content-Length"])),
            self.headers["Content-Type"],
        )
        if not kind.startswith("multipart/form-data"):
            return json.loads(body)
        order = {"image[]": []}
        for part in email.message_from_bytes(
            f"Content-Type: {kind}\n\n".encode() + body
        ).get_payload():
            name, value = (
                part.get_param("name", header="content-disposition"),
                part.get_payload(decode=True),
            )
            if part.get_filename() and part.get_content_type() == "image/png":
                order[name].append(value)
            else:
                order[name] = value.decode()
        return order


def _openai_rules(route, order):
    if order.get("model") not in _OPENAI_MODELS[1:]:
        return openai_error(400, f"The model '{order.get('model')}' does not exist.", param="model")
    if (route == "/images/edits") != bool(order.get("image[]")) or not order.get("prompt"):
        return openai_error(400, "Missing required parameter.", "missing_required_parameter")
    for name in order.keys() - {"model", "prompt", "image[]"}:
        if name not in _OPENAI_FIELDS:
            return openai_error(400, f"Unknown parameter: '{name}'.", "unknown_parameter")
        if order[name] not in _OPENAI_FIELDS[name]:
            return openai_error(400, f"Invalid value: '{order[name]}'.", "invalid_value")
    if (order["model"], order.get("background")) == ("gpt-image-2", "transparent"):
        return openai_error(400, "Transparent background is not supported for this model.")
    return None


def _router_rules(route, order):
    if (takes := _ROUTER_MODELS.get(model := order.get("model"))) is None:
        return router_error(404, f"No endpoints found for {model}.")
    for name in order.keys() - {"model", "prompt"}:
        rule, value = takes.get(name, {}), order[name]
        if name == "input_references":
            urls = [each["image_url"]["url"] for each in value if each["type"] == "image_url"]
            is_taken = (
                0
                < sum(u.startswith("data:image/") for u in urls)
                == len(value)
                <= rule.get("max", 0)
            )
        else:
            is_taken = value in rule.get("values", ())
        if not is_taken:
            return router_error(
                400,
                f"No provider for {model} supports the requested parameter(s): {name}. "
                f"Provider rejections: {name}: not supported.",
            )
    return None


def _local_rules(route, order):
    if not order.get("prompt"):
        return Fail(400, {"error": "prompt required"})
    if route == "/images/edits" and not order.get("image[]"):
        return Fail(400, {"error": "at least one image[] required"})
    if tag := re.search("<sd_cpp_extra_args>(.*?)</sd_cpp_extra_args>", order["prompt"]):
        order["settings"] = json.loads(tag[1])
    return None


_RULES = {"openai": _openai_rules, "openrouter": _router_rules, "local": _local_rules}
