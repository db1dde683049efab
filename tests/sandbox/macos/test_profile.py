"""What the Seatbelt profile matches, as judged by `sbpl`."""

import os
import unicodedata
from random import Random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from studio.sandbox import Refused, launch
from studio.sandbox.launch import Launch
from studio.sandbox.macos.confinement import Confinement, confine, environment
from studio.sandbox.macos.layout import MACOS, MacDisk
from studio.sandbox.macos.profile import MAX_DEPTH, profile
from studio.sandbox.policy.base_policy import BasePolicy
from studio.sandbox.policy.file_policy import Access, FilePolicy
from studio.sandbox.policy.paths import upwards
from studio.sandbox.policy.rules import PathRules
from studio.sandbox.policy.secret_paths import known_secrets
from studio.sandbox.protection.names import SETTINGS_NAMES, NameIndex, games_under
from tests.sandbox.macos.sbpl import Sandbox, read
from tests.support.machine import put, studio_command

NONE, READ, WRITE = Access
HOME = "/Users/ana"
GAMES = f"{HOME}/AI Games"
FOX = f"{GAMES}/fox"
ELSEWHERE = "/Volumes/Disk/jam/owl"
CACHE = f"{HOME}/Library/Caches/playpen-studio/sandbox/packages/1"
SCRATCH = "/private/var/tmp/playpen-501/1/scratch"


def sandbox_of(policy, ports=(50000,)):
    return Sandbox(*profile(policy, ports=ports, mark="playpen.run.1"))


def access(sandbox, path):
    readable = sandbox.allows("file-read-data", path)
    assert sandbox.allows("process-exec", path) == readable
    writable = sandbox.allows("file-write-data", path)
    assert sandbox.allows("file-link", path) == writable
    assert writable or not sandbox.allows("file-write-create", path)
    assert writable or not sandbox.allows("file-write-unlink", path)
    assert readable or not writable
    return Access(readable + writable)


@pytest.fixture(scope="module")
def wide():
    """All of home can be read, and all games written."""
    return sandbox_of(
        Confinement(
            system=set(MACOS.system),
            hidden={HOME, "/opt/games"},
            readable={HOME},
            writable={GAMES, "/Volumes/Disk", CACHE, SCRATCH},
            exempt={CACHE, SCRATCH},
            secrets={each.path: "" for each in known_secrets([HOME], {}, MACOS.secrets)},
            deny_read={f"{FOX}/notes/Café.txt": ""},
            deny_write={f"{FOX}/.git/hooks": "", f"{FOX}/.git/config": ""},
            links={f"{HOME}/.nvm/current": "v22"},
            games={FOX, ELSEWHERE},
            games_root=GAMES,
            kept_links={f"{FOX}/tools/settings"},
            socket_folders={SCRATCH},
        )
    )


TABLE = {
    WRITE: [
        *(f"{FOX}/main.js", f"{GAMES}/later/main.js", f"{ELSEWHERE}/main.js", f"{CACHE}/npm/a"),
        *(f"{FOX}/node_modules/a/.claude", f"{FOX}/.claudette", f"{FOX}/xclaude"),
        *(f"{FOX}/a.claude", f"{FOX}/opencode.json5", f"{FOX}/.git/index", f"{FOX}/notes/Cafe.txt"),
        *("/Volumes/Disk/jam/not-a-game/.claude", "/Volumes/Disk/jam/owl2/.claude"),
    ],
    READ: [
        *(f"{FOX}/.claude", f"{FOX}/.Claude/settings.json", f"{FOX}/.MCP.json", f"{FOX}/.vſcode/a"),
        *(f"{GAMES}/later/.CLAUDE/hooks/a", f"{GAMES}/later/.envrc", f"{ELSEWHERE}/.cLaUdE"),
        *(f"{FOX}/.git/hooks/pre-commit", f"{FOX}/.GIT/Hoo\N{KELVIN SIGN}s/a", f"{FOX}/.git/conﬁg"),
        *(f"{HOME}/notes.txt", f"{HOME}/.sshd", "/bin/sh", "/usr/bin/git", "/usr/lib/dyld"),
        *("/opt/homebrew/Cellar/node/22/bin/node", "/usr/local/bin/node", "/private/etc/hosts"),
        *("/private/var/select/sh", "/Library/Developer/CommandLineTools/usr/bin/git"),
        "/Applications/Xcode.app/Contents/Developer/usr/bin/python3",
        "/System/Volumes/Preboot/Cryptexes/OS/System/Library/dyld/dyld_shared_cache_arm64e",
    ],
    NONE: [
        *(f"{HOME}/.ssh/id_ed25519", f"{HOME}/.SSH/id_ed25519", f"{HOME}/.ßh/id_ed25519"),
        *(f"{HOME}/Library/Keychains/login.keychain-db", f"{HOME}/library/cookies/a"),
        *(f"{HOME}/Library/Application Support/Google/Chrome/Default/Cookies", f"{HOME}/.npmrc"),
        *(f"{HOME}/Library/Containers/com.apple.Safari/Data", f"{CACHE}0/npm/a"),
        *(f"/System/Volumes/Data{HOME}/.ssh/id_ed25519", "/private/etc/master.passwd"),
        *("/Library/Keychains/System.keychain", "/private/tmp/a", "/private/var/folders/a/T/b"),
        *("/Users/ben/a", "/opt/games/a", "/dev/disk0", "/dev/ttys001"),
        *(f"{FOX}/notes/Café.txt", f"{FOX}/NOTES/CAFE\u0301.TXT", f"{FOX}/notes/cafe\u0301.txt"),
    ],
}


@pytest.mark.parametrize("wanted", TABLE, ids=lambda each: each.name)
def test_each_path_has_the_access_in_the_table(wide, wanted):
    paths = TABLE[wanted]
    assert {path: access(wide, path) for path in paths} == dict.fromkeys(paths, wanted)


def test_the_folders_above_a_protected_path_stay_where_they_are(wide):
    fixed = [GAMES, FOX, ELSEWHERE, "/Volumes/Disk/jam", SCRATCH, f"{FOX}/.git", f"{FOX}/notes"]
    fixed += [f"{FOX}/NOTES", f"{FOX}/tools", f"{FOX}/tools/settings"]
    free = [f"{FOX}/src", f"{FOX}/notes/other", f"{FOX}/.git/refs", f"{GAMES}/later"]
    for operation in "file-write-unlink", "file-write-create":
        assert [path for path in fixed + free if wide.allows(operation, path)] == free
    assert not wide.allows("file-clone", FOX, vnode_type="DIRECTORY")
    assert wide.allows("file-clone", f"{FOX}/main.js", vnode_type="REGULAR-FILE")


def test_only_named_ports_and_private_sockets_can_be_reached(wide):
    def reaches(sandbox, address, port):
        return sandbox.allows("network-outbound", remote=(address, port))

    assert reaches(wide, "127.0.0.1", 50000)
    assert not reaches(wide, "127.0.0.1", 50001)
    assert not reaches(wide, "192.0.2.1", 50000)
    assert wide.allows("network-bind", local=("::1", 5173))
    assert wide.allows("network-inbound", local=("127.0.0.1", 5173))
    assert not wide.allows("network-bind", local=("192.0.2.1", 5173))
    assert wide.allows("network-outbound", f"{SCRATCH}/socket")
    assert not wide.allows("network-outbound", f"{FOX}/socket")
    assert not wide.allows("network-outbound", "/private/var/run/mDNSResponder")
    offline = sandbox_of(Confinement(), ports=None)
    assert not reaches(offline, "127.0.0.1", 50000)
    assert not offline.allows("network-bind", local=("127.0.0.1", 5173))


def test_programs_can_start_and_no_service_acts_for_them(wide):
    assert wide.allows("file-read-data", "/")
    assert wide.allows("file-write-data", "/dev/null")
    assert wide.allows("file-write-data", "/dev/ttys001", extension="com.apple.sandbox.pty")
    assert wide.allows("file-read-metadata", "/Users", vnode_type="DIRECTORY")
    assert not wide.allows("file-read-metadata", f"{HOME}/.npmrc", vnode_type="REGULAR-FILE")
    names = ["hw.ncpu", "kern.osrelease", "kern.procargs2", "kern.proc.all"]
    assert [name for name in names if wide.allows("sysctl-read", sysctl_name=name)] == names[:2]
    names = ["FSEvents", "system.opendirectoryd.libinfo", "SecurityServer", "pasteboard.1"]
    names += ["coreservices.launchservicesd", "coreservices.appleevents", "trustd.agent"]
    found = [name for name in names if wide.allows("mach-lookup", global_name=f"com.apple.{name}")]
    assert found == names[:2]
    assert not any(map(wide.allows, ["lsopen", "appleevent-send", "user-preference-read"]))
    for operation in "signal", "process-info-pidinfo":
        assert wide.allows(operation, target="same-sandbox")
        assert not wide.allows(operation, target="others")
    commands = ["3", "80", "110"]
    assert [each for each in commands if wide.allows("system-fcntl", fcntl_command=each)] == ["3"]


_CHARACTERS = st.sampled_from('[]*?"\\^$.|+(){}#;= \n\t\x01\x7fé\u0301ß中🦊aS') | st.characters(
    exclude_characters="/\0", exclude_categories=["Cs"]
)
_NAMES = st.text(_CHARACTERS, min_size=1, max_size=8).filter(lambda name: name.strip("."))


@settings(max_examples=40)
@given(_NAMES, _NAMES, _NAMES, st.sampled_from(SETTINGS_NAMES), st.randoms())
@example("0", "\U0002f800", "\N{OHM SIGN}", ".idea", Random(0))  # Neither NFC nor NFD.
def test_no_folder_name_changes_what_is_protected(root, game, denied, name, random):
    name = "".join(random.choice([letter, letter.upper()]) for letter in name)
    root, kept = f"/w/games/{root}", f"/w/kept/{game}"
    policy = Confinement(
        writable={"/w"}, games={kept}, games_root=root, deny_read={f"{kept}/d/{denied}": ""}
    )
    made = profile(policy, ports=None, mark="m")
    assert "/w" not in made.text
    sandbox = Sandbox(*made)
    for folder in f"{root}/{game}", kept:
        assert access(sandbox, f"{folder}/{name}") is READ
        assert access(sandbox, f"{folder}/{name}/{game}") is READ
        assert access(sandbox, f"{folder}/sub/{name}") is WRITE
        assert access(sandbox, f"{folder}/{name}x") is WRITE
    assert access(sandbox, f"{root}x/{game}/{name}") is WRITE
    assert access(sandbox, f"{kept}x/{name}") is WRITE
    for spelt in denied, *(unicodedata.normalize(form, denied) for form in ("NFC", "NFD")):
        assert access(sandbox, f"{kept}/D/{spelt}/a") is NONE
    assert access(sandbox, f"{kept}/d/{denied}x") is WRITE


_PATHS = st.lists(st.sampled_from(["/a", "/b", "/ab"]), min_size=1, max_size=3).map("".join)
_SETS = st.sets(_PATHS, max_size=3)
_DENIES = st.dictionaries(_PATHS, st.just("why"), max_size=2)
_EVERYWHERE = {a + b + c for a in ("/a", "/b", "/ab") for b in ("", "/a", "/b") for c in ("", "/a")}


@settings(max_examples=60)
@given(st.builds(Confinement, _SETS, _SETS, _SETS, _SETS, _SETS, _DENIES, _DENIES, _DENIES))
def test_the_profile_agrees_with_the_policy(policy):
    sandbox = sandbox_of(policy)
    denied = {*policy.secrets, *policy.deny_read, *policy.deny_write}
    named = {*denied, *policy.system, *policy.hidden, *policy.readable, *policy.writable}
    for path in _EVERYWHERE | named | {f"{each}/z" for each in named | policy.exempt}:
        assert access(sandbox, path) is FilePolicy.judge(policy, path)[0], path
    for path in denied:
        for above in list(upwards(path))[1:]:
            assert not sandbox.allows("file-write-unlink", above)


def test_no_string_passes_the_limit_and_an_unfit_path_is_refused():
    deepest, long = "/é" * MAX_DEPTH, "/".join(["s" * 250] * 3)
    policy = Confinement(writable={deepest}, games={deepest}, games_root=deepest)
    policy.deny_write[f"{deepest}/{long}"] = ""
    sandbox = sandbox_of(policy)
    assert access(sandbox, f"{deepest}/{long.upper()}") is READ
    assert access(sandbox, f"{deepest}/later/.claude") is READ
    assert access(sandbox, f"{deepest}/sss") is WRITE
    with pytest.raises(Refused, match="folders deep"):
        sandbox_of(Confinement(writable={f"{deepest}/a"}))
    with pytest.raises(Refused, match="longer than macOS allows"):
        sandbox_of(Confinement(deny_read={"/" + "é" * 512: ""}))


def test_the_reader_follows_the_rules_of_the_language():
    assert read('(a "q\\"\\\\\\n" #"\\.") ; (b)') == [["a", 'q"\\\n', "\\."]]
    for void in "(a", "a)", f'(a "{"x" * 1026}")':
        with pytest.raises(ValueError, match=r"bracket|string"):
            read(void)
    rules = """(version 1) (deny default) (deny file-write-unlink (literal (param "A")))
        (deny file-write* (subpath "/a")) (allow file-write*) (deny file-write* (subpath "/b"))"""
    sandbox = Sandbox(rules, {"A": "/a"})
    asked = [("data", "/a"), ("data", "/bb"), ("unlink", "/a"), ("data", "/b/c")]
    assert [each for each in asked if sandbox.allows(f"file-write-{each[0]}", each[1])] == asked[:2]


def test_another_spelling_of_a_folder_is_the_same_folder(home, tmp_path):
    (tmp_path / "DATA").mkdir()
    file = put(tmp_path / "FILE")
    spellings = {f"{tmp_path}/DATA": str(home), str(file): f"{tmp_path}/another-hard-link"}

    def disk():
        return MacDisk(lambda path: spellings.get(path, path))

    def base(root):
        nothing = dict.fromkeys(["games_root", "scratch_dir", "own_home"])
        rules, layout = PathRules.of(writable=[root]), MACOS._replace(disk=disk)
        return BasePolicy(rules, secret_paths=(), other_games=(), path="", layout=layout, **nothing)

    assert base(tmp_path / "DATA" / "game").untrusted == {f"{home}/game"}
    assert disk().resolve(str(file)).real == str(file)
    with pytest.raises(Refused, match="whole home folder"):
        base(tmp_path / "DATA")


def test_head_in_small_letters_marks_a_repository_only_where_case_is_ignored(tmp_path, monkeypatch):
    put(tmp_path / "head" / "face.png")
    put(tmp_path / "refs" / "sketch.png")
    assert NameIndex().protected_in(str(tmp_path)) == []
    assert str(tmp_path / "head") in games_under(str(tmp_path))
    monkeypatch.setattr(os.path, "lexists", lambda p: os.path.exists(p.replace("HEAD", "head")))
    assert NameIndex().protected_in(str(tmp_path)) == ["head"]


def test_policy_prints_each_platforms_plan_and_changes_nothing(home):
    def plan(folder, *platform):
        result = studio_command("policy", "-C", folder, *platform)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    game = put(home / "fox" / ".vscode" / "tasks.json").parents[1]
    assert f"--ro-bind {game}/.vscode {game}/.vscode" in plan(game)
    text = plan("/Users/ana/fox [1]\x1b", "--platform", "macos")
    assert "/Users/ana/fox [1]\\x1b'" in text
    assert "[.][cC][lL][aA][uU][dD][eE]" in text
    assert ["deny", "default"] in read(text.partition("# PROFILE\n")[2])
    assert "D:\\Games\\fox -> /mnt/d/Games/fox" in plan("D:\\Games\\fox", "--platform", "windows")
    assert (os.listdir(home), os.listdir(game)) == (["fox"], [".vscode"])


@pytest.mark.parametrize("env", [{}, {"CODEX_HOME": f"{HOME}/codex"}])
def test_only_codex_can_read_preferences_and_only_its_own(env):
    run = Launch(["codex"], FOX, env, FilePolicy(), {}, "", False, None, None)
    sandbox = sandbox_of(confine(run, {launch.HOME: CACHE, launch.SCRATCH: SCRATCH}, GAMES, ()))
    needed = [
        sandbox.allows("user-preference-read", preference_domain="com.openai.codex"),
        sandbox.allows("ipc-posix-shm-read-data", ipc_posix_name="apple.cfprefs.501v1"),
        sandbox.allows("mach-lookup", global_name="com.apple.cfprefsd.daemon"),
        sandbox.allows("mach-lookup", local_name="com.apple.cfprefsd.agent"),
    ]
    assert needed == [bool(env)] * 4
    assert not sandbox.allows("user-preference-read", preference_domain="com.apple.Safari")
    assert not sandbox.allows("user-preference-write", preference_domain="com.openai.codex")
    assert not sandbox.allows("ipc-posix-shm-write-data", ipc_posix_name="apple.cfprefs.501v1")
    assert not sandbox.allows("ipc-posix-shm-read-data", ipc_posix_name="other")
    assert not sandbox.allows("mach-lookup", global_name="com.apple.trustd.agent")


def test_programs_that_ignore_tmpdir_or_need_trustd_are_given_places_that_are_open(wide):
    given = environment({}, {launch.SCRATCH: SCRATCH})
    assert access(wide, f"{given['CLAUDE_CODE_TMPDIR']}/claude-501") == WRITE
    assert (given["SSL_CERT_FILE"], access(wide, given["SSL_CERT_FILE"])) == (
        "/private/etc/ssl/cert.pem",
        READ,
    )
    own = {"SSL_CERT_FILE": "/opt/company.pem"}
    assert environment(own, {launch.SCRATCH: SCRATCH}).items() >= own.items()
