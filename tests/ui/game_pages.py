"""Pages for the window's tests whose turns are play-tested."""

# A page that is blank or ignores the keys has the version before it play-tested too, to compare.
LIVELY = (
    '<h1 id="fox" style="margin:99px">Fox</h1>'
    '<script>addEventListener("keydown", e => fox.textContent += e.code[0])</script>'
)
