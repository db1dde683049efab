"""A link: choose a host, see every file, and publish."""

import contextlib
from functools import partial

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from studio.base.errors import StudioError
from studio.files.threads import in_thread
from studio.models.keys import clean_key
from studio.runtimes.export_result import Prepared
from studio.setup.butler_check import find_butler_problem
from studio.share.file_list import FileList
from studio.share.hosts import HOSTS, HostId, forget_token, save_token, saved_token
from studio.share.itch import NEW_PAGE, page_of
from studio.share.published_sites import PublishedSite, read_place
from studio.share.publishing import Destination, list_files, publish, what_next
from studio.share.site import prepare_site
from studio.ui.setup.setup_dialog import SetupDialog
from studio.ui.share.steps import TEXT_WIDTH, Answer, StepSheet, TextBox, inset, tab_button
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import STRETCH, column, frame, label, row, small_button
from studio.ui.widgets.confirm import confirm
from studio.ui.widgets.desktop import copy_text, open_in_browser
from studio.ui.widgets.fields import line
from studio.workspace.export.summary import notes

_ABOUT: dict[HostId, str] = {
    "netlify": "The game gets an address of its own, in your Netlify account.",
    "itch": "The game goes onto a page that you have made on itch.io.",
}


class LinkSheet(StepSheet):
    working, failed = "Getting your link ready", "The game was not published"

    def __init__(self, window: QWidget, context: StageContext, checkpoint_id: str | None) -> None:
        super().__init__(window, "A link", context.operations)
        self._workspace, self._checkpoint_id = context.workspace, checkpoint_id
        self._host: HostId = (
            "itch" if self._place("itch") and not self._place("netlify") else "netlify"
        )
        self._saved: dict[HostId, str] = {}
        self._tabs = {h: tab_button(HOSTS[h].name, partial(self._choose, h)) for h in HOSTS}
        self._page, self._token = line("Your page on itch.io"), line("Token")
        self._page.setPlaceholderText("https://you.itch.io/your-game")
        self._page.setText(place.address if (place := self._place("itch")) else "")
        self._token.setEchoMode(QLineEdit.EchoMode.Password)
        self._token_name, self._host_words = label(kind="strong"), label(wrap=True)
        self._new = QCheckBox("Use a new address instead")
        self._new.setAccessibleName(self._new.text())
        self._forget = small_button("Forget it", lambda: self._operations.start(self._drop(), self))
        make = small_button("Make a page…", lambda: self._open(NEW_PAGE))
        get = small_button("Get one…", lambda: self._open(HOSTS[self._host].token_page))
        page_title = row(label(self._page.accessibleName(), "strong"), STRETCH, make)
        self._page_part = frame("", column(page_title, self._page, gap=4))
        self._trouble = label(wrap=True)
        self._trouble.setProperty("tone", "bad")
        self._form = frame(
            "",
            column(
                row(*self._tabs.values(), STRETCH, gap=4),
                *(self._host_words, self._new, self._page_part),
                column(row(self._token_name, STRETCH, self._forget, get), self._token, gap=4),
                label("It is kept in your computer’s keyring. No agent ever sees it.", "small"),
                self._trouble,
                gap=10,
            ),
        )
        self._files, self._address = TextBox("Files", 170), line("Address")
        self._files_box = inset(self._files)
        self._address.setReadOnly(True)
        self._form.setFixedWidth(TEXT_WIDTH)
        self.arrange(self._form, self._files_box, self._address)

    def show_form(self) -> None:
        host = self._host
        for each, tab in self._tabs.items():
            tab.setChecked(each == host)
        known = self._place(host) if host == "netlify" else None
        self._host_words.setText(f"This updates {known.address}" if known else _ABOUT[host])
        self._new.setChecked(False)
        self._new.setVisible(known is not None)
        self._page_part.setVisible(host == "itch")
        self._token_name.setText(f"Your {HOSTS[host].name} {HOSTS[host].token_name}")
        self._trouble.hide()
        self._show_token()
        about = "You see every file before anything leaves this computer."
        back, go = Answer("Back", self.reject), Answer("List the files", self._on_next)
        self.show_page("A link", about, self._form, back=back, go=go, takes_enter=True)
        if host not in self._saved:
            self._operations.start(self._read_token(host), self)

    def _place(self, host: HostId) -> PublishedSite | None:
        with contextlib.suppress(StudioError):  # It is told once that host is used.
            return read_place(self._workspace.game.id, host)
        return None

    def _choose(self, host: HostId) -> None:
        if host != self._host:
            self._token.clear()  # One host's token must not go to the other.
        self._host = host
        self.show_form()

    def _open(self, address: str) -> None:
        self._operations.attempt(lambda: open_in_browser(address))

    async def _read_token(self, host: HostId) -> None:
        with contextlib.suppress(StudioError):  # With a locked keyring, one can still be pasted.
            self._saved[host] = await saved_token(host)
        self._show_token()

    def _show_token(self) -> None:
        is_saved = bool(self._saved.get(self._host))
        self._token.setPlaceholderText(
            "Saved. Paste another to replace it." if is_saved else "Paste it here"
        )
        self._forget.setVisible(is_saved)

    async def _drop(self) -> None:
        host = self._host
        question = f"Forget your {HOSTS[host].token_name}?"
        if await confirm(self, question, "You would have to paste one to publish again.", "Forget"):
            await forget_token(host)
            self._saved[host] = ""
            self._show_token()

    def _on_next(self) -> None:
        host, typed = self._host, self._token.text().strip()
        try:
            place = read_place(self._workspace.game.id, host)
            if host == "itch":
                place = page_of(self._page.text())
            elif self._new.isChecked():
                place = None
            if not (token := clean_key(typed) if typed else self._saved.get(host)):
                raise StudioError(f"Paste your {HOSTS[host].token_name} first.", code="no_token")
        except StudioError as error:
            self._trouble.setText(str(error))
            self._trouble.show()
            self.fit()
        else:
            self.begin(lambda: self._publish(Destination(host, place), token))

    async def _publish(self, to: Destination, token: str) -> None:
        if to.host == "itch" and not await self._has_butler():
            self.show_form()
            return
        async with prepare_site(
            self._workspace,
            checkpoint_id=self._checkpoint_id,
            ask_to_install=self.ask_to_install,
            on_progress=self.show_progress,
        ) as site:
            files = await in_thread(list_files, site, to.host)
            await self._confirm(site, files, to, token)
            self.show_progress("Publishing")
            place = await publish(self._workspace.game, files, to, token, self.show_progress)
        about = what_next(site, to.host)
        if token != self._saved.get(to.host) and not await save_token(to.host, token):
            about += f" Your {HOSTS[to.host].token_name} could not be saved for next time."
        self._address.setText(place.address)
        self.show_page(
            "Your game is published" if to.host == "netlify" else "Your game is uploaded",
            about,
            self._address,
            aside=Answer("Open it", lambda: open_in_browser(place.address)),
            back=Answer("Copy the link", lambda: copy_text(place.address)),
            go=Answer("Done", self.accept),
            takes_enter=True,
        )

    async def _has_butler(self) -> bool:
        game = self._workspace.game.folder
        if (problem := await find_butler_problem(game)) is None:
            return True
        return await SetupDialog(
            self, self._operations, problem, lambda: find_butler_problem(game)
        ).ask()

    async def _confirm(self, site: Prepared, files: FileList, to: Destination, token: str) -> None:
        self._files.setPlainText("\n\n".join(filter(None, [files.lines, notes(site)])))
        about = f"To {to.words}. Anyone who can play the game can read its files."
        if to.place is None and (old := self._place(to.host)):
            about += f" The studio can then no longer update {old.address}."
        if (self._saved.get(to.host) or token) != token:
            about += f" The {HOSTS[to.host].token_name} that you pasted replaces the saved one."
        parts, words = [self._files_box], "Publish"
        if site.warnings:
            parts.append(self.message("\n".join(each.message for each in site.warnings)))
            about, words = f"{about} The game did not pass every check.", "Publish anyway"
        await self.wait_for(words, f"Publish {files.summary}?", about, *parts)
