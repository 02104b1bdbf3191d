# shellcheck shell=bash
# Sourced before the commands of each page of the manual, in a new folder. It supplies what a reader
# would have: a game, captures of it, a log, debug files and a browser. CAPTURE is one of the demo.
set -euo pipefail

# A page that records under one of these names gets a folder beside it. So its later commands read
# the same capture on both sides, and no threshold depends on the load of the machine.
for name in cap before after; do
    cp -r "$CAPTURE" $name
done

mkdir -p old new ~/build/debug
for game in game old/game new/game; do
    printf '#!/bin/sh\nexec qprof-demo --steady --frames 10\n' >$game
    chmod +x $game
done
echo 'function draw(x) { return x * x; } for (let i = 0; i < 1e6; i++) draw(i);' >game.js
echo '100.000000:0020:0024:trace:sync:NtSetEvent handle 0x10, prev_state (nil)' >~/steam-480.log

cat >browser <<'END'
#!/usr/bin/python3
import re, sys, urllib.request
urllib.request.urlopen(re.search(r"url=(http://127\.0\.0\.1:[^&]*)", sys.argv[1])[1]).read()
END
chmod +x browser
export BROWSER=$PWD/browser

qprof() {
    case $1 in
    # Another test, or the developer, may have the usual port.
    open) command qprof "$@" --port 0 || return ;;
    *) command qprof "$@" || return ;;
    esac
}
