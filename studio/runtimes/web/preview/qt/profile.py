"""One game's browser profile: its saves, its settings and the fence's request interceptor."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QObject, QUrl, Signal
from PySide6.QtWebEngineCore import (
    QWebEngineProfile,
    QWebEngineProfileBuilder,
    QWebEngineSettings,
    QWebEngineUrlRequestInfo,
    QWebEngineUrlRequestInterceptor,
)

from studio.base.errors import StudioError
from studio.runtimes.web.preview import fence

_KEY = QByteArray(fence.KEY_HEADER.lower().encode())
_Setting = QWebEngineSettings.WebAttribute
_SETTINGS = {
    _Setting.DnsPrefetchEnabled: False,
    _Setting.ErrorPageEnabled: False,
    _Setting.FocusOnNavigationEnabled: False,  # A reload must not take the keyboard from the chat.
    _Setting.FullScreenSupportEnabled: True,
    _Setting.HyperlinkAuditingEnabled: False,
    _Setting.JavascriptCanAccessClipboard: False,
    _Setting.JavascriptCanOpenWindows: False,
    _Setting.JavascriptCanPaste: False,
    _Setting.LocalContentCanAccessFileUrls: False,
    _Setting.NavigateOnDropEnabled: False,
    _Setting.PdfViewerEnabled: False,
    _Setting.PluginsEnabled: False,
    _Setting.ScreenCaptureEnabled: False,
}


def address_of(url: QUrl) -> str:
    return bytes(url.toEncoded().data()).decode("ascii", "replace")


class Interceptor(QWebEngineUrlRequestInterceptor):
    """Sees the requests of pages, frames and workers. With no site, it blocks them all."""

    blocked = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.site: fence.Site | None = None

    def interceptRequest(self, info: QWebEngineUrlRequestInfo) -> None:
        info.block(True)  # First, so that an exception below lets nothing through.
        if self.site is None:
            return
        url = address_of(info.requestUrl())
        if fence.is_own(url, self.site.host, self.site.source):
            info.setHttpHeader(fence.KEY_HEADER.encode(), self.site.key.encode())
        elif any(name.toLower() == _KEY for name in info.httpHeaders()):
            self.blocked.emit(url)  # A redirect would take the key along.
            return
        if fence.may_request(url, self.site.host, self.site.source):
            info.block(False)
        elif info.resourceType() != QWebEngineUrlRequestInfo.ResourceType.ResourceTypeFavicon:
            self.blocked.emit(url)


def make_profile(storage: Path | None, interceptor: Interceptor) -> QWebEngineProfile:
    """Make a fenced profile that takes no download. The caller deletes it, after its pages."""
    profile = _stored_profile(storage) if storage else QWebEngineProfile()
    profile.setUrlRequestInterceptor(interceptor)
    profile.setPersistentPermissionsPolicy(
        QWebEngineProfile.PersistentPermissionsPolicy.AskEveryTime
    )
    settings = profile.settings()
    for setting, value in _SETTINGS.items():
        settings.setAttribute(setting, value)
    settings.setDefaultTextEncoding("utf-8")
    settings.setUnknownUrlSchemePolicy(
        QWebEngineSettings.UnknownUrlSchemePolicy.DisallowUnknownUrlSchemes
    )
    return profile


def _stored_profile(storage: Path) -> QWebEngineProfile:
    try:
        storage.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StudioError(
            f"The folder for this game's saves could not be made: {error.strerror}.",
            f"Check that {storage} can be written to.",
            code="saves_unwritable",
        ) from error
    builder = QWebEngineProfileBuilder()
    builder.setPersistentStoragePath(str(storage.absolute()))
    builder.setCachePath(str(storage.absolute() / "cache"))
    builder.setHttpCacheType(QWebEngineProfile.HttpCacheType.NoCache)
    profile: QWebEngineProfile | None = builder.createProfile("game")
    if profile is None:
        raise StudioError(
            "This game is already open in another preview.",
            "Close that one first.",
            code="preview_already_open",
        )
    return profile
