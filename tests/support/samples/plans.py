"""A tiny game with a check, its plan, and a scripted tester."""

from studio.workspace.plan.features import merge, new_feature
from studio.workspace.plan.store import PlanStore
from tests.support.machine import put
from tests.support.servers.model_server import Call

PAGE = """<h1 id="purse">20</h1><script>let coins = 20, night = false;
onkeydown = () => { coins -= 12; purse.textContent = coins; };
setTimeout(() => { night = true; }, 1000);
window.playpen = { state: () => ({ coins, night }) };</script>"""
TEA = "await play.press('KeyB'); play.expect((await play.state()).coins === 8, '8 are left');"


def lay_shop(folder, **bodies):
    """Write the game, with the check `tea` and one for each further function body."""
    put(folder / "index.html", PAGE)
    for name, body in {"tea": TEA, **bodies}.items():
        put(folder / f"checks/{name}.check.js", f"export default async (play) => {{ {body} }};")


def put_plan(game, checks):
    """List these titles as the agent would, each with the name of its check or with ""."""
    listed = [new_feature(title, check) for title, check in checks.items()]
    return PlanStore(game).change(lambda plan: merge(plan, listed).plan)


def set_plan(checks, **more):
    features = [{"title": title, "check": check or None} for title, check in checks.items()]
    return Call("set_plan", {"features": features, **more})


def played(score, *nits, blockers=(), summary="So so."):
    """Script a tester that takes a picture and has seen the one wish. A score over 8 is cut."""
    wishes = [{"wish": "A game", "verdict": "seen", "picture": 1}]
    fields = {"score": score, "summary": summary, "blockers": list(blockers), "nits": list(nits)}
    looks = Call("play", {"steps": [{"do": "picture"}]})
    return [looks, Call("verdict", {**fields, "wishes": wishes})]
