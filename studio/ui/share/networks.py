"""Finds this computer's addresses on local networks. It asks the system, and sends nothing."""

import ipaddress
from typing import NamedTuple

from PySide6.QtNetwork import QAbstractSocket, QNetworkInterface

_LOCAL = [ipaddress.IPv4Network(each) for each in ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12")]
# Networks of containers and virtual machines pass for cables, and no phone is on one.
_VIRTUAL = (
    "docker",
    "br-",
    "virbr",
    "lxc",
    "lxd",
    "podman",
    "vmnet",
    "vbox",
    "vethernet",
    "bridge",
)


class Network(NamedTuple):
    address: str
    name: str


def local_networks() -> list[Network]:
    """List the networks that a phone could be on, the likeliest first. A VPN is left out."""
    flag, kind = QNetworkInterface.InterfaceFlag, QNetworkInterface.InterfaceType
    found = []
    for each in QNetworkInterface.allInterfaces():
        if not each.flags() & flag.IsRunning or each.flags() & flag.IsPointToPoint:
            continue
        name, is_wifi = each.humanReadableName(), each.type() == kind.Wifi
        rank = (not is_wifi, name.lower().startswith(_VIRTUAL))
        for ip in (entry.ip() for entry in each.addressEntries()):
            is_v4 = ip.protocol() == QAbstractSocket.NetworkLayerProtocol.IPv4Protocol
            if is_v4 and any(ipaddress.IPv4Address(ip.toString()) in net for net in _LOCAL):
                found.append((rank, Network(ip.toString(), "Wi-Fi" if is_wifi else name)))
    return [network for _, network in sorted(found)]
