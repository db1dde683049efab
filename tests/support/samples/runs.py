"""A small game that gains one coin-priced item a round, and a scripted agent that builds it."""

import json

from studio.chat.improve.budget import improve_task
from tests.support.machine import put
from tests.support.servers.model_server import Call, Say
from tests.support.turns import run

PAGE = """<body style="background: #124; color: #fc3"><h1 id="purse">20</h1>
<script src="prices.js"></script><script>let coins = 20;
onkeydown = (event) => { coins -= prices[event.code] || 0; purse.textContent = coins; };
window.playpen = { state: () => ({ coins }) };</script>"""
KEYS = {"tea": "KeyT", "bun": "KeyB", "jam": "KeyJ", "pie": "KeyP"}
GOAL = "a shop with tea, a bun, jam and pie"


def check(item, price=5):
    return f"""export const title = "The shop sells {item}";
export default async function (play) {{
  await play.press("{KEYS[item]}");
  play.expect((await play.state()).coins === {20 - price}, "it costs {price}");
}}"""


def prices(*items, **others):
    listed = dict.fromkeys(items, 5) | others
    return f"const prices = {json.dumps({KEYS[item]: price for item, price in listed.items()})};"


def lay_shop(folder):
    """Lay out a shop that sells tea, with its check."""
    put(folder / "index.html", PAGE)
    put(folder / "prices.js", prices("tea"))
    put(folder / "checks/tea.check.js", check("tea"))


def writes(**files):
    """Make one command that writes files, which need not have been read. `tea` is its check."""
    paths = {name: f"checks/{name}.check.js" if name in KEYS else f"{name}.js" for name in files}
    return run("\n".join(f"cat > {paths[n]} <<'END'\n{text}\nEND" for n, text in files.items()))


def adds(*items):
    """Make the shop sell these, and write the check of the last."""
    return writes(prices=prices(*items), **{items[-1]: check(items[-1])})


def plan(*items):
    features = [{"title": f"The shop sells {item}", "check": item} for item in items]
    return Call("set_plan", {"features": features})


def first_round(*items):
    """Plan all the items, and build the second."""
    return Say(calls=[plan(*items), adds(*items[:2])]), "It sells more."


def let_tester_answer(server, *nits):
    """Answer each request of the tester's outside the script, and list those requests."""
    asked = []

    def answer(request):
        if '"verdict"' not in json.dumps(request.get("tools", [])):
            return None
        asked.append(request)
        return Call("verdict", {"score": 3, "summary": "A shop.", "nits": list(nits)})

    server.intercept = answer
    return asked


def improve(bench, rounds, *steps, goal=GOAL, **limits):
    bench.server.steps[:] = steps
    bench.seen.clear()
    text, task = improve_task(rounds, goal=goal, **limits)
    return bench.chat.send(text, model=bench.choice, task=task)
