# Starts Godot with an empty home. Its arguments are the program and that program's own.
#
# With PLAYPEN_DISPLAY, a number, it first starts an Xvfb that listens only on an abstract socket,
# which no process outside the run's own network can reach. Where there is no Xvfb, the run is
# headless. The sandbox ends Xvfb when Godot ends.
#
# With PLAYPEN_LIVE, for the Play tab, stdout is kept for descriptor 4, and Godot's log stays out of
# the lasting saves.
set -e
godot=$1
shift
[ -d /dev/shm ] && [ -w /dev/shm ] && export TMPDIR=/dev/shm
HOME=$(mktemp -d "$TMPDIR/godot.XXXXXX")
export HOME TMPDIR="$HOME"
if [ -n "$PLAYPEN_LIVE" ]; then
    exec 4>&1 >/dev/null
    export PLAYPEN_LOG="$HOME/godot.log"
    set -- --log-file "$PLAYPEN_LOG" "$@"
fi

if [ -z "$PLAYPEN_DISPLAY" ] || [ "$(uname)" != Linux ] || ! command -v Xvfb >/dev/null; then
    exec "$godot" --headless "$@"
fi
mkfifo "$HOME/ready"
# Without -noreset it would start afresh after each of Godot's trial connections.
Xvfb ":$PLAYPEN_DISPLAY" -screen 0 "${PLAYPEN_SCREEN}x24" -nolisten tcp -nolisten unix -noreset \
    ${PLAYPEN_FRAMEBUFFER:+-nocursor -fbdir "$PLAYPEN_FRAMEBUFFER"} -displayfd 3 \
    3>"$HOME/ready" </dev/null >"$HOME/display.log" 2>&1 &
if ! read -r _ <"$HOME/ready"; then
    echo "Xvfb did not start: $(tail -n 3 "$HOME/display.log" | tr '\n' ' ')" >&2
    exit 1
fi
export DISPLAY=":$PLAYPEN_DISPLAY"
export DRI_PRIME=0 # Or Godot would first start two processes to look for a graphics card.
exec "$godot" --display-driver x11 --rendering-driver opengl3 \
    --rendering-method gl_compatibility --windowed --single-window --position 0,0 "$@"
