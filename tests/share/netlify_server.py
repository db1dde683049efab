"""A stand-in for Netlify's API, after netlify/open-api 2.55.0: six operations, by their ids.

It takes only what that specification names, and goes live only once it has every file.
"""

import contextlib
import hashlib
import json
import time

from aiohttp import web

from studio.share import netlify

TOKEN = "nfp_canary7f3a9c41"


class Netlify:
    def __init__(self):
        self.live, self.calls, self.faults = {}, [], {}
        """The files of each site; the operations asked for; and a list of failures for each."""
        self._deploys, self._blobs = {}, {}

    @contextlib.asynccontextmanager
    async def serving(self, monkeypatch):
        app = web.Application(middlewares=[self._guard])
        for method, path, handler in (
            ("POST", "/sites", self.createSite),
            ("GET", "/sites/{site_id}", self.getSite),
            ("POST", "/sites/{site_id}/deploys", self.createSiteDeploy),
            ("PUT", "/deploys/{deploy_id}/files/{path:.+}", self.uploadDeployFile),
            ("GET", "/deploys/{deploy_id}", self.getDeploy),
            ("POST", "/deploys/{deploy_id}/cancel", self.cancelSiteDeploy),
        ):
            app.router.add_route(method, f"/api/v1{path}", handler, name=handler.__name__)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        monkeypatch.setattr(netlify, "API", f"http://127.0.0.1:{runner.addresses[0][1]}/api/v1")
        monkeypatch.setattr(netlify, "POLL_SECONDS", 0.01)
        try:
            yield self
        finally:
            await runner.cleanup()

    @web.middleware
    async def _guard(self, request, handler):
        self.calls.append(name := request.match_info.route.name)
        assert TOKEN not in request.raw_path
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return _error(401, "Access Denied")
        if "site_id" in request.match_info and request.match_info["site_id"] not in self.live:
            return _error(404, "Not Found")
        fault = self.faults[name].pop(0) if self.faults.get(name) else None
        if fault == "cut":
            request.transport.abort()
            return web.Response()
        if isinstance(fault, dict):
            return web.json_response(fault)
        return _error(*fault) if fault else await handler(request)

    async def createSite(self, request):
        assert (request.content_type, await request.json()) == ("application/json", {})
        self.live[site_id := f"site-{len(self.calls)}"] = {}
        return web.json_response(_site(site_id), status=201)

    async def getSite(self, request):
        return web.json_response(_site(request.match_info["site_id"]))

    async def createSiteDeploy(self, request):
        assert request.content_type == "application/json"
        [(key, files)] = (await request.json()).items()
        assert key == "files"
        deploy = {"id": f"deploy-{len(self.calls)}", "site_id": request.match_info["site_id"]}
        self._deploys[deploy["id"]] = deploy | {"files": files, "state": "uploading"}
        required = sorted(set(files.values()) - set(self._blobs))
        return web.json_response(deploy | {"state": "uploading", "required": required})

    async def uploadDeployFile(self, request):
        assert request.content_type == "application/octet-stream"
        data, path = await request.read(), f"/{request.match_info['path']}"
        digest = hashlib.sha1(data).hexdigest()
        if self._deploys[request.match_info["deploy_id"]]["files"].get(path) != digest:
            return _error(422, "No records matched")
        self._blobs[digest] = data
        return web.json_response({"id": path, "path": path, "sha": digest, "size": len(data)})

    async def getDeploy(self, request):
        deploy = self._deploys[request.match_info["deploy_id"]]
        if deploy["state"] == "processing":
            deploy["state"] = "ready"
            self.live[deploy["site_id"]] = {
                path: self._blobs[digest].decode() for path, digest in deploy["files"].items()
            }
        elif deploy["state"] == "uploading" and set(deploy["files"].values()) <= set(self._blobs):
            deploy["state"] = "processing"
        return web.json_response({"id": deploy["id"], "state": deploy["state"], "required": []})

    async def cancelSiteDeploy(self, request):
        self._deploys[deploy_id := request.match_info["deploy_id"]]["state"] = "error"
        return web.json_response({"id": deploy_id, "state": "error"}, status=201)


def _site(site_id):
    return {"id": site_id, "ssl_url": f"https://{site_id}.netlify.test"}


def _error(status, message):
    body = json.dumps({"code": status, "message": message})
    reset = {"X-RateLimit-Reset": str(int(time.time()) - 1)}
    return web.Response(status=status, text=body, content_type="application/json", headers=reset)
