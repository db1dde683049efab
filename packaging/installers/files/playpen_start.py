"""Starts the studio in an installer's Python."""

import os
import sys

# Debian's and Arch's, Fedora's two, openSUSE's.
_CERTIFICATES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
)


def certificates() -> str:
    """Find this Linux's certificates, which our OpenSSL cannot know, or else certifi's."""
    carried = os.path.join(os.path.dirname(__file__), "certifi", "cacert.pem")
    return next(filter(os.path.isfile, _CERTIFICATES), carried)


if __name__ == "__main__":
    if sys.platform == "linux" and not os.environ.get("SSL_CERT_FILE"):
        os.environ["SSL_CERT_FILE"] = certificates()
    from studio.__main__ import main

    sys.exit(main())
