async def test_a_plan_is_edited_and_read(peer, game):
    await peer.call("plan/add", game=str(game), title="A cat")
    cat, dog = (await peer.call("plan/add", game=str(game), title="A dog"))["features"]
    await peer.call("plan/edit", game=str(game), feature=cat["id"], struck=True)
    await peer.call("plan/edit", game=str(game), feature=dog["id"], title="Pug", place=0, seen=True)
    await peer.call("plan/set_ask_first", game=str(game), ask_first=True)
    plan = await peer.call("plan/get", game=str(game))
    found = [(each["title"], each["status"], each["struck"]) for each in plan["features"]]
    assert (found, plan["ask_first"]) == ([("Pug", "seen", False), ("A cat", "todo", True)], True)
    assert await peer.refusal("plan/edit", game=str(game), feature="x", seen=True) == "no_feature"
    assert await peer.refusal("plan/add", game=str(game), title=" ") == "bad_plan"
