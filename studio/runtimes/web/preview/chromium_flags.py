"""Chromium's part of the network fence; see `fence`. The window loads this as it starts."""


def chromium_flags(proxy_port: int) -> list[str]:
    return [
        f"--proxy-server=http://127.0.0.1:{proxy_port}",
        "--proxy-bypass-list=<-loopback>",  # Otherwise loopback and link-local go direct.
        "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
        "--disable-quic",
        # A lookup alone can carry data out, in the name. Only the proxy's address may resolve.
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
