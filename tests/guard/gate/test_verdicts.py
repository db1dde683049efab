"""The gate's verdicts, as tables. No command here is run."""

import json

import pytest

from studio.base.config.rules import Rules, parse_rule, rules_path
from studio.guard.gate import git, git_rules, judge, programs, why_not_outside
from tests.support.machine import put, studio_command


def lines(text):
    """One command a line, with ⏎ for a line end inside a command."""
    return [line.replace("⏎", "\n") for line in text.strip().splitlines()]


ORDINARY = lines(r"""
npm run build > log.txt 2>&1
cd web && npm test -- --watch=false | tail -n 40
rm -rf dist && echo $(ls)
mkdir -p src/{scenes,art} && touch src/scenes/{title,play}.js
cat > game.js <<'EOF'⏎const s = `Score: ${n}`; // sudo $(git push)⏎  EOF⏎EOF⏎node --check game.js
cat > a.js <<EOF⏎const t = \`\${a.b} px\`; $ = "it's";⏎EOF
cat <<'A' > a.js; cat <<"B" > b.js⏎sudo⏎A⏎reboot⏎B
cat <<-EOF | tee a.txt⏎	git push⏎	EOF
python3 - <<'PY'⏎import os⏎print("(", os.getcwd())⏎PY
node -e "const fs=require('fs');console.log(fs.readdirSync('.').map(f=>f.length))"
node -e 'for (const [k, v] of Object.entries({a: 1, b: 2})) console.log(`${k}=${v}`)'
for f in src/*.js; do node --check "$f" || echo "bad: $f"; done
for f in *.sh⏎do⏎  sh -n "$f"⏎done
for i in {1..5}; do cp a.png "a$i.png"; done
for ((i = 0; i < 3; i++)); do echo $i; done
i=0; while [ $i -lt 3 ]; do i=$((i + 1)); done; echo "$i"
find . -name '*.js' | while IFS= read -r f; do wc -l "$f"; done > sizes.txt
if [ -f package.json ]; then npm run build; elif test -d src; then ls src; else echo none; fi
[[ -f a.js ]] && echo yes
case "$1" in a | b) ls ;; (*.js) node "$1" ;; *) ;; esac
case $x in⏎  sudo)⏎    echo no⏎    ;;⏎  *) echo yes⏎esac
x=$(case a in a) echo 1;; esac); echo "$x"
size() { wc -c < "$1"; }; size game.js
function size {⏎ wc -c "$1"⏎}⏎size a
sed -i 's/speed = [0-9]*/speed = 7/; s|a/b|c|g' game.js
sed -i.bak -e "s/\(x\)/\1y/" -e '$d' a.js
awk -F, '{ n += $2 } END { print n }' scores.csv
grep -rnE 'sudo|git push' --include=*.js . || true
echo 'git push; sudo ls' # sudo reboot
printf '%s\n' "never run sudo" >> NOTES.md
command -v sudo; which git; type reboot
find . -name '*.png' -not -path './node_modules/*' -exec ls -l {} \;
find "$dir" -type f -exec sh -c 'wc -l "$1"' _ {} \;
find src -name '*.js' -print0 | xargs -0 -n1 -P4 node --check
ls | xargs -I{} cp {} backup/{}
timeout 20s npx --yes vite@5 build --outDir dist
NODE_ENV=production PORT="$PORT" node server.js &
env -u DEBUG CI=1 nice -n 5 npm test
(npm run dev > /dev/null 2>&1 &) ; sleep 2; curl -s localhost:5173 | head
node server.js & pid=$!; trap 'kill $pid' EXIT; wait
export PATH="$PWD/node_modules/.bin:$PATH"; tsc --noEmit
./node_modules/.bin/vite build && ~/bin/tool
bash build.sh "$1" && . ./env.sh
bash -euo pipefail -c 'diff <(sort a) <(sort b)'
diff <(sort a) <(sort b)
files=(*.js); echo "${files[@]}"
jq .name <<< "$json"
echo "${name:-game}" "${f%.png}.webp" "${#list}" "${a:-'b'}" $'a\tb' `date`
time npm run build
! grep -q TODO game.js
{ echo a; echo b; } > list.txt
npm run build \⏎  --if-present &&⏎  ls dist |⏎  wc -l
set -e⏎⏎# Build⏎npm run build⏎
dd if=/dev/zero of=silence.raw bs=1k count=4 2>/dev/null
echo "héllo 🎮" > é.txt; echo done; echo fi
echo ls | sh
npm init -y && npx tsc --init
git status --short && git diff --stat | cat
git commit -m "$(cat <<'EOF'⏎Don't git push (yet)⏎EOF⏎)"
git commit -m 'reset --hard' -m --force
git -c user.name=Agent -c color.ui=never log --oneline -n "$n"
git config user.email a@example.com; git config --get core.pager; git config core.pager
git tag -a v1 -mdone; git tag -l; git remote -v; git fetch https://example.com/a main
git branch -m old new; git branch -a; git stash list; git reset HEAD~1; git reset -- --hard
git grep -eOops; git apply --check a.patch; GIT_PAGER=cat git log
""")

ASKED = lines(r"""
git checkout main
git checkout -bfix
git -C . restore a.js
git stash
git stash -m list
git branch -dr origin/old
git remote rm origin
git remote update -p
git remote set-head origin --delete
git fetch . +main:idea
git fetch origin --prune-tags
git tag "$flag" v1
git merge side
git rebase -Xours main
git symbolic-ref HEAD refs/heads/side
git $verb
git pu?h
git "$(echo push)"
git reset $how
git reset *
git branch "$flag" old
git -C $where status
git -c "$setting" log
git submodule "$verb" ls
git --new-option status
echo push | xargs git
$CC main.c
"$@"
$(which node) a.js
/usr/bin/sud? ls
/usr/bin/sud[o] ls
~ ls
s{a..z..2}do
env $vars ls
timeout $limit ls
xargs -I% % ls
find . -exec {} \;
eval "$code"
sh -c "ls $folder"
sh "$script"
cat setup.sh | sh
. /dev/stdin
source <(cat a)
echo() { cat a; }; echo ls | sh
echo 'unclosed
echo $(ls
if true; then ls
ls; fi
ls | | wc
ls &&
echo "${a:-'}'}"
echo ${a@P}
a[1<<2]=3
cat <<E⏎E\⏎⏎ls⏎E
echo $(cat <<E⏎E)⏎ls⏎E⏎)
[[ -f a || $b ]]
""")

REFUSED = lines(r"""
sudo ls
/usr/bin/sudo ls
SUDO ls
"$HOME"/bin/sudo ls
s'u'"d"\o ls
su\⏎do ls
ls⏎\sudo ls
ls &\⏎& sudo ls
$'\x73u\144\u006f' ls
$'sudo\0x' ls
$"sudo" ls
{sudo,ls}
{,} s{u..u}do
echo $'\'; sudo ls #'
echo a &>b sudo ls
[[ a || sudo ]]
((sudo))
>a X=1 2>&1 sudo ls
{fd}>a sudo ls
echo a#b; sudo ls
ls # a \⏎sudo ls
f() { sudo ls; }
until sudo ls; do :; done
for a do sudo ls; done
for a in $(sudo ls); do :; done
case $(sudo ls) in a) ;; esac
case a in a) :;& b) sudo ls;; esac
time -p { sudo ls; }
coproc name { sudo ls; }
x=$(sudo ls)
x=(a $(sudo ls))
ls > "$(sudo ls)"
cat <(sudo ls)
echo $((1 + $(sudo ls)))
echo $((sudo ls) )
echo $[1<<2]⏎sudo ls
echo ${a:-`sudo ls`}
echo "${a:-'$(sudo ls)'}"
echo `echo \`sudo ls\``
let 'a[$(sudo ls)]'
cat <<E⏎`sudo ls`⏎E
cat <<-E⏎	$(sudo ls)⏎	E
cat <<A <<B⏎A⏎'$(sudo ls)'⏎B
sudo ls⏎echo 'unclosed
env -i -u A --chdir=. - X=1 sudo ls
env -vS'X=1 sudo' ls
env --split 'sudo\_ls'
xargs -0 -n 1 --max-procs 2 sudo
timeout -s KILL --kill 1 5 nice -5 nohup stdbuf -o L setsid -w sudo ls
command -p exec -a x busybox reboot
/usr/bin/time -f %e sudo ls
find . -exec ls {} + -execdir sudo ls \;
eval 'su''do' ls
trap -- 'sudo ls' EXIT
alias l='sudo ls'
alias g=git⏎g push
hash -p /usr/bin/sudo ls
npx -y -c 'sudo ls'
npm --silent exec --call='git push'
npm exec git -- push
npx cross-env A=1 git push
flock lock -c 'sudo ls'
watch -n 1 git push
zsh -o errexit -ec 'sudo ls'
sh -c "cd $a; sudo ls"
echo 'sudo ls' | sh
echo 'ls\nsudo ls' | cat | bash -s
printf '%s%s\n' su do | sh
echo 'sudo ls' | tee a | (sh)
echo ls | { sh; } <<E⏎sudo ls⏎E
cat <<'E' | sh⏎sudo ls⏎E
bash <<< 'sudo ls'
sh /dev/stdin <<E⏎sudo ls⏎E
ls; git  push
git >/dev/null push
git -C a --no-pager --git-dir b push
/usr/lib/git-core/git-push
echo $(git reset --hard)
env X=1 sh -c 'git clean -fd'
git reset HEAD --h
git checkout main --forc
git branch -vD old
git branch --format -- -D old
git stash clear
git tag v1 --del
git tag -af v1 -m again
git gc --prune=now
git gc --aggressive
git pull --force . main:idea
git -c core.pager=x log
git -c Core.FsMonitor=x status
git -c alias.a='!ls' a
git --config-env=core.editor=A commit
git --exec-path=. status
git co main
git config core.hooksPath hooks
git config set --global alias.a push
git config --type path include.path a
git config --rename-section user core
git fetch 'ext::sh -c ls'
GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.pager git log
export GIT_EDITOR='sudo ls'
""")


def rules_of(tmp_path, **lists):
    return Rules(**{k: tuple(parse_rule(each, tmp_path) for each in v) for k, v in lists.items()})


@pytest.mark.parametrize(
    ("decision", "commands"),
    [("allow", [*ORDINARY, ""]), ("ask", ASKED), ("deny", [*REFUSED, "ls\0", "ls \ud800"])],
    ids=["allow", "ask", "deny"],
)
def test_each_command_gets_its_verdict(decision, commands):
    verdicts = {command: judge(command, Rules()) for command in commands}
    assert {c: each for c, each in verdicts.items() if each.decision != decision} == {}
    assert all(each.reason.encode().endswith(b".") for each in verdicts.values())


def test_each_row_of_the_tables_holds_for_its_example():
    for refusal in programs.REFUSALS:
        for example in refusal.examples:
            assert judge(example, Rules())[0::2] == ("deny", False)
            assert refusal.reason in judge(example, Rules()).reason
    for row in (*git_rules.ROWS, *git_rules.CLOSING_ROWS):
        assert row.outcome in git.examine(row.example.split()).outcomes, row
    for row in git_rules.ROWS:
        assert judge(f"git {row.example}", Rules()).decision == row.outcome.effect, row
    for row in git_rules.CLOSING_ROWS:
        assert not judge(f"git {row.example}", Rules()).git_writable, row


def test_the_repository_opens_only_for_git_alone():
    opened = lines(r"""
git add -A && git commit -m x 2>&1
git init -b main >/dev/null; git add *.js || (git status)
git commit -F - <<'E'⏎Costs $5⏎E
/usr/bin/git -C . tag v1
git -c user.name=A commit -m 'a > b'
git checkout main
git mv a.js b.js
git config user.name A
""")
    closed = lines(r"""
ls
./git status
GIT status
git-add .
git log > .git/x
git log >& .git/x
git log &> a
{ git log; } >> a
git status; > .git/x
git log | cat
cd a && git add .
LD_PRELOAD=a.so git status
PATH=.; git status
for PATH in .; do git status; done
git status ${PATH:=.}
git status <<E⏎$((PATH=1))⏎E
git() { git status; }; git add .
((PATH=1)); git status
env git status
sh -c 'git status'
git commit -m "$(git log -1)"
git -C other add .
git --work-tree=.git restore config
git diff --out=.git/config
git diff *
git mv -f a .git
git mv a link/hooks/pre-commit
git init other
git add . 'unclosed
git add . && git push
""")
    assert [each for each in opened if not judge(each, Rules()).git_writable] == []
    assert [each for each in closed if judge(each, Rules()).git_writable] == []
    assert "read-only" in judge("cd a && git add .", Rules()).reason


@pytest.mark.parametrize(
    ("lists", "table"),
    [
        (
            {"deny": ["Bash(npm publish:*)", "Bash(rm -rf art)", "Bash(git commit:*)", "Read(ls)"]},
            {
                "deny": [
                    "ls && env A=1 /usr/bin/npm 'publish' --tag a",
                    "npm --prefix web publish",
                    "sh -c 'rm  -rf art'",
                    "git -C . commit",
                ],
                "ask": ["npm $verb", 'rm -rf "$a"', "ls | xargs rm -rf"],
                "allow": ["npm publisher", "npm run publish", "rm -rf art/old", "ls", "npm i $a"],
            },
        ),
        (
            {"allow": ["Bash(curl:*)"], "ask": ["Bash(curl:*)"], "deny": ["Bash(curl -T:*)"]},
            {"deny": ["curl -T a b"], "ask": ["curl a", "echo $(curl a)"], "allow": ["echo curl"]},
        ),
        (
            {"allow": ["Bash(sudo:*)", "Bash(git:*)", "Bash(git checkout a)", "Bash(git $verb)"]},
            {"deny": ["sudo ls", "git push"], "ask": ["git checkout a", "git $verb"]},
        ),
        (
            {"allow": ["Bash($CC:*)", "Bash(eval:*)", "Bash(cat a | sh)", "Bash(echo:*)"]},
            {
                "allow": ["$CC a.c", "ls; $CC b.c", 'eval "$a"', "cat a | sh"],
                "ask": [
                    "$CXX a.c",
                    "$CC a.c; $b",
                    "$CC $($b)",
                    "$CC > a",
                    "A=1 $CC",
                    "cat b | sh",
                    "eval '$a'; trap '$a' 0",
                    "echo 'unclosed",
                ],
                "deny": ["eval sudo ls"],
            },
        ),
    ],
    ids=["deny matches widely", "deny beats ask beats allow", "built-in", "allow matches narrowly"],
)
def test_a_users_rules_count(tmp_path, lists, table):
    rules = rules_of(tmp_path, **lists)
    wanted = {command: decision for decision in table for command in table[decision]}
    assert {command: judge(command, rules).decision for command in wanted} == wanted


@pytest.mark.parametrize(
    "command",
    [
        "echo " + "a" * 200_000,
        "echo " + "$(" * 5000,
        "echo " + "${a:-" * 5000,
        "echo " + "$((" * 30 + "a" + ") )" * 30,
        "env " * 5000 + "ls",
        "eval " * 5000 + "ls",
        "$((" * 28 + "a" * 120_000 + ") )" * 28,
        "a;" * 60_000,
        "echo " + "{,}{,}{,}{,}{,}{,}{,}{,} " * 5000,
    ],
    ids=lambda command: command[:12],
)
def test_a_command_past_a_limit_is_refused(command):
    verdict = judge(command, Rules())
    assert verdict.decision == "deny"
    assert "too long or too deeply nested" in verdict.reason


def test_a_large_file_in_a_here_document_is_within_the_limits():
    for start, line in (("'E'", "const a = `${b}`;\n"), ("E", "let a = $b + \\`c\\`; // More\n")):
        assert judge(f"cat > a.js <<{start}\n{line * 3000}E", Rules()).decision == "allow"


def test_only_a_plainly_spelt_command_may_run_outside_the_sandbox():
    for command in ("open index.html", "A=1 npm test && ls ~/a | wc", "sh -c 'echo \">\"'"):
        assert why_not_outside(command) is None
    causes = {
        "redirect": ["ls > a", "ls 2>&1", "{ ls; } < a", "env sh -c 'ls >a'", "ls &>a"],
        "here-document": ["cat <<E\na\nE", "cat <<< a"],
        "substitution": ["ls $(pwd)", "ls `pwd`", "cat <(ls)", "eval 'ls $(pwd)'"],
        "`..`": [
            "git log a..b",
            "ls ../a",
            "ls .'.'",
            "ls .\\\n.",
            r"ls $'\56\56'",
            "ls .{.,a}",
            "A=.. ls",
        ],
        "cannot be read": ["ls 'a", "git --new log", "$a", "cat a | sh"],
        "computed": ["ls $a", "ls .?", "ls | xargs rm", "sh -c 'ls \"$1\"'"],
        "privileges": ["sudo ls"],
    }
    for cause, commands in causes.items():
        assert [each for each in commands if cause not in (why_not_outside(each) or "")] == []


def test_explain_uses_the_games_rules_and_names_a_broken_file(tmp_path):
    put(rules_path(None), 'ask = ["Bash(git add:*)"]')
    result = studio_command("explain", "-C", tmp_path, "git add .", "--json")
    assert result.returncode == 0
    assert json.loads(result.stdout) == {
        "decision": "ask",
        "reason": "The rule `Bash(git add:*)` asks about this command.",
        "git_writable": True,
    }
    put(rules_path(None), 'ask = ["Shell(ls)"]')
    result = studio_command("explain", "-C", tmp_path, "ls")
    assert (result.returncode, result.stdout) == (1, "")
    assert "'Shell(ls)' at line 1" in result.stderr
