"""What each git command may do. The first row that fits counts, so the strictest come first."""

import re
from typing import Literal, NamedTuple

from studio.guard.gate.words import set_of

Effect = Literal["deny", "ask", "closed", "allow"]
"""`closed` runs, but with `.git` read-only."""


class GitOutcome(NamedTuple):
    effect: Effect
    reason: str


PUBLISHES = GitOutcome(
    "deny", "publishes the game, which only the creator does. Leave the work here."
)
DESTROYS = GitOutcome(
    "deny",
    "destroys work that git cannot bring back. Edit or delete the files that you mean by name, "
    "or add a new commit.",
)
RUNS = GitOutcome(
    "deny", "makes git run another program. Leave that part out, or run the program by itself."
)
CONFIGURES = GitOutcome(
    "deny",
    "uses a setting that could make git run another program. Leave it out; plain settings such "
    "as user.name are fine, and so is --no-pager.",
)
UNLISTED = GitOutcome(
    "deny",
    "is not a git command that the studio knows, so it could be an alias for anything. Use git’s "
    "everyday commands, spelt out.",
)
SWITCHES = GitOutcome("ask", "switches branches or overwrites files.")
REMOVES = GitOutcome("ask", "can remove or replace a branch or a tag, and no rewind undoes that.")
UNSURE = GitOutcome("ask", "has a computed or unknown part, which could change what git does.")
WRITES = GitOutcome("closed", "can write to a place of its choosing.")
ELSEWHERE = GitOutcome("closed", "can use another repository, with that one’s hooks and settings.")
HARMLESS = GitOutcome("allow", "")


class GitRule(NamedTuple):
    commands: str
    when: str
    """Any of these options or verbs; empty for always. `a+b` needs both."""
    outcome: GitOutcome
    example: str


_LOGS = (
    "annotate blame cherry-pick diff diff-files diff-index diff-tree log range-diff reflog "
    "rev-list revert shortlog show stash whatchanged"
)

ROWS = (
    GitRule("push send-pack http-push send-email imap-send", "", PUBLISHES, "push origin main"),
    GitRule("svn p4 cvsexportcommit daemon instaweb http-backend", "", PUBLISHES, "svn dcommit"),
    GitRule("subtree", "push", PUBLISHES, "subtree push -P dist origin pages"),
    GitRule("reset", "--hard", DESTROYS, "reset --har HEAD~1"),
    GitRule("clean prune", "", DESTROYS, "clean -fd"),
    GitRule("checkout switch", "-f --force --discard-changes", DESTROYS, "checkout -qf main"),
    GitRule("checkout", "-B", DESTROYS, "checkout -B main"),
    GitRule("switch", "-C --force-create", DESTROYS, "switch -C main"),
    GitRule("branch", "-D -M -C -f --force", DESTROYS, "branch -d -f old"),
    GitRule("tag", "-d --delete -f --force", DESTROYS, "tag -d v1"),
    GitRule("symbolic-ref", "-d --delete", DESTROYS, "symbolic-ref -d refs/heads/latest"),
    GitRule("fetch pull", "-f --force", DESTROYS, "fetch -f --tags"),
    GitRule("stash", "drop clear", DESTROYS, "stash drop"),
    GitRule("reflog", "expire delete drop", DESTROYS, "reflog expire --all"),
    GitRule("gc", "", DESTROYS, "gc"),  # With no option too, it prunes what is two weeks old.
    GitRule("maintenance", "run", DESTROYS, "maintenance run --task=gc"),
    GitRule("repack", "-a+-d --unpack-unreachable --cruft-expiration", DESTROYS, "repack -ad"),
    GitRule("update-ref", "-d --stdin", DESTROYS, "update-ref -d refs/heads/old"),
    GitRule("read-tree", "--reset+-u", DESTROYS, "read-tree --reset -u HEAD"),
    GitRule("worktree", "remove+-f remove+--force -B", DESTROYS, "worktree remove -f old"),
    # The sandbox hides the creator's other worktrees, so git takes them for deleted.
    GitRule("worktree", "prune", DESTROYS, "worktree prune"),
    GitRule("submodule", "deinit+-f deinit+--force", DESTROYS, "submodule deinit -f art"),
    GitRule("filter-branch filter-repo", "", DESTROYS, "filter-branch --all"),
    GitRule("rebase", "-x --exec", RUNS, "rebase -ix make main"),
    GitRule("bisect", "run visualize view", RUNS, "bisect run make"),
    GitRule("submodule", "foreach", RUNS, "submodule --quiet foreach ls"),
    GitRule("fetch pull clone ls-remote fetch-pack", "--upload-pack --exec", RUNS, "fetch --upl=x"),
    GitRule("clone", "-u -c --config --template", RUNS, "clone -u x a b"),
    GitRule("init", "--template", RUNS, "init --template=t"),
    GitRule("archive", "--exec", RUNS, "archive --remote=. --exec=x HEAD"),
    GitRule("grep", "-O --open-files-in-pager", RUNS, "grep -Ox word"),
    GitRule("help", "-w --web -i --info", RUNS, "help -w log"),
    GitRule("maintenance", "start register", RUNS, "maintenance start"),
    GitRule("difftool mergetool merge-index for-each-repo hook credential", "", RUNS, "difftool"),
    GitRule("config", "-e --edit edit --rename-section rename-section", CONFIGURES, "config -e"),
    GitRule("branch", "-d --delete", REMOVES, "branch -d merged"),
    GitRule("remote", "remove rm prune -p --prune -d --delete", REMOVES, "remote prune origin"),
    GitRule("fetch", "-p -P --prune-tags --refmap --stdin", REMOVES, "fetch --prune"),
    GitRule("fetch", "--depth --shallow-since --shallow-exclude", REMOVES, "fetch --depth=1"),
    GitRule("checkout switch restore merge rebase pull", "", SWITCHES, "checkout main"),
    GitRule("cherry-pick revert am subtree checkout-index", "", SWITCHES, "revert HEAD"),
    GitRule("read-tree update-ref merge-file fast-import", "", SWITCHES, "update-ref HEAD abc"),
    GitRule("reset", "--merge --keep", SWITCHES, "reset --keep HEAD~1"),
    GitRule("fetch", "-u --update-head-ok", SWITCHES, "fetch -u . old:main"),
    GitRule("rm mv", "-f --force", SWITCHES, "rm -rf art"),
    GitRule("stash", "list show create", HARMLESS, "stash list"),
    GitRule("apply", "--apply", SWITCHES, "apply --check --apply a.patch"),
    GitRule("apply", "--check --stat --numstat --summary", HARMLESS, "apply --check a.patch"),
    GitRule("bisect", "log terms", HARMLESS, "bisect log"),
    GitRule("sparse-checkout", "list", HARMLESS, "sparse-checkout list"),
    GitRule("stash apply bisect sparse-checkout", "", SWITCHES, "stash pop"),
    GitRule("submodule", "update deinit", SWITCHES, "submodule update --init"),
    GitRule("worktree", "add move remove", SWITCHES, "worktree add ../other"),
)

CLOSING_ROWS = (
    GitRule(_LOGS, "--output", WRITES, "log --output=a"),
    GitRule("archive", "-o --output --remote", WRITES, "archive -o a.zip HEAD"),
    GitRule("config", "-f --file", WRITES, "config -f a user.name b"),
    GitRule("init", "--separate-git-dir --bare", WRITES, "init --bare"),
    GitRule(
        "apply", "--unsafe-paths --directory --build-fake-ancestor", WRITES, "apply --directory=a"
    ),
    GitRule("am", "--directory", WRITES, "am --directory=a b"),
    GitRule("read-tree", "--index-output", WRITES, "read-tree --index-output=a HEAD"),
    GitRule("fast-export", "--export-marks", WRITES, "fast-export --export-marks=a"),
    GitRule("bundle", "create", WRITES, "bundle create a HEAD"),
    GitRule("worktree", "add move repair", WRITES, "worktree add a"),
    GitRule("submodule", "add", WRITES, "submodule add ./a b"),
    GitRule("repack", "--expire-to --filter-to", WRITES, "repack --expire-to=a"),
    GitRule("clone format-patch checkout-index merge-file fast-import", "", WRITES, "clone a b"),
    GitRule(
        "merge rebase pull cherry-pick revert", "--strategy", ELSEWHERE, "merge --strategy=a b"
    ),
    GitRule("merge rebase pull", "-s", ELSEWHERE, "merge -s a b"),
    GitRule("help", "", ELSEWHERE, "help log"),
)

PLAIN = set_of(
    "add cat-file check-attr check-ignore check-mailmap check-ref-format cherry commit "
    "commit-tree count-objects describe for-each-ref fsck hash-object ls-files ls-tree merge-base "
    "merge-tree mktag mktree name-rev notes pack-refs patch-id rev-parse show-branch "
    "show-ref stage status stripspace update-index var verify-commit verify-pack "
    "verify-tag version write-tree"
)
"""The commands that no row names."""

VALUE_LETTERS = {
    "branch": "ut",
    "checkout": "bt",
    "clone": "obj",
    "fetch": "jo",
    "grep": "efABCm",
    "rebase": "sXSCr",
    "stash": "m",
    "switch": "ct",
    "tag": "mFu",
    "worktree": "b",
}
"""In a bundle such as `-bfix`, what follows one of these letters is its value."""

GLOBAL_SWITCHES = set_of(
    "-v --version -h --help -P --no-pager --no-replace-objects --no-lazy-fetch --no-advice "
    "--no-optional-locks --literal-pathspecs --glob-pathspecs --noglob-pathspecs "
    "--icase-pathspecs --html-path --man-path --info-path"
)
GLOBAL_VALUES = set_of(
    "-C -c --git-dir --work-tree --namespace --super-prefix --config-env --attr-source"
)

SAFE_KEY = re.compile(
    r"(user|author|committer)\.(name|email)|(color|advice|column|status|i18n)\.[\w.-]+"
    r"|core\.(autocrlf|eol|safecrlf|filemode|ignorecase|quotepath|abbrev|whitespace|longpaths)"
    r"|init\.defaultbranch|pull\.(rebase|ff)|merge\.(ff|conflictstyle)|(commit|tag)\.gpgsign"
    r"|diff\.(renames|algorithm|context|noprefix|mnemonicprefix|colormoved)|gc\.auto"
    r"|log\.(date|decorate|abbrevcommit|follow)|(branch|tag)\.sort|push\.default|fetch\.prune",
    re.IGNORECASE,
)
"""Git keeps adding settings that name a program, so it is the harmless ones that are listed."""

COMMAND_VARIABLE = re.compile(
    r"GIT_(PAGER|EDITOR|SEQUENCE_EDITOR|SSH|SSH_COMMAND|ASKPASS|EXTERNAL_DIFF|PROXY_COMMAND)"
    r"|PAGER|EDITOR|VISUAL|PROMPT_COMMAND"
)
"""The value of each is a command, and is judged as one."""
SETTING_VARIABLE = re.compile(r"GIT_(CONFIG_(PARAMETERS|KEY_\d+)|EXEC_PATH|TEMPLATE_DIR)")
"""Each does what a refused option does."""
