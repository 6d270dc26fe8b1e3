#!/bin/sh
# Records a fixture: sh record.sh BINARY PART NAME.tar.gz, where PART is one of the functions below.
# It works in /mnt, in a namespace of its own, so that no folder of this machine gets into a run.
set -eu

# unfinished FOLDER ATTEMPT kills a run while that attempt waits.
unfinished() {
	cd "/mnt/$1"
	mkdir signals && touch signals/stay
	etude run --out out &
	until grep -qs waiting "out/attempts/$2/transcript"; do sleep 0.1; done
	kill -KILL $! && wait $! || rm signals/stay
}

repository() {
	mkdir -p "/mnt/$1/r" && cd "/mnt/$1"
	echo 'echo $((10 + ETUDE_TRIAL % 3)) > n; echo waiting $ETUDE_TRIAL | grep 2 && test -e "${0%/*}/signals/stay" && sleep 999; true' > agent.sh
	printf '%s\n' 'repo: r' 'evaluate: sh eval.sh' 'trials: 3' 'cases: {dev: 1, heldout: 21-22}' 'agent: {command: [sh, agent.sh], read: [signals]}' > etude.yaml
	(cd r && echo 10 > n && echo 'echo "{\"score\": $(cat n)}"' > eval.sh && git init -qb main --template= && git add . &&
		git -c user.name=etude -c user.email=etude@localhost commit -qm Start)
}

# first is for any release: a repository's run and a robot's, finished and not.
first() {
	repository climbed && mkdir signals && etude run --out out
	repository climbing && unfinished climbing trial/2
	mkdir /mnt/robot && cd /mnt/robot
	echo 'echo "print(\"mine\")" > program.py; echo waiting; test ! -e "${0%/*}/signals/stay" || sleep 999' > agent.sh
	printf '%s\n' 'tasks: [robosuite/cube_lifting]' 'cases: {heldout: 1}' 'agent: {command: [sh, agent.sh], read: [signals]}' > etude.yaml
	unfinished robot debug/robosuite/cube_lifting
	etude run --out finished
}

# library leaves a finished run of learn, and the library that it wrote.
library() {
	repository learned
	cat > agent.sh <<-'END'
		case $ETUDE_ROLE in actor) ;; *) test -d .agents/skills/count-higher && echo 12 > n; exit 0 ;; esac
		echo 12 > n
		mkdir -p proposals/count-higher
		printf '%s\n' --- 'name: count-higher' 'description: Raise a count that the score follows' --- '## When it applies' 'The score is low.' \
			'## What goes wrong' 'The count is too small.' '## The repair' 'Raise the count.' > proposals/count-higher/SKILL.md
	END
	printf '%s\n' 'repo: r' 'evaluate: sh eval.sh' 'method: learn' 'evolve: false' 'library: library' 'cases: {dev: 1, val: 11-12, heldout: 21-22}' \
		'agent: {command: [sh, agent.sh]}' > etude.yaml
	# The probe records where the binary and the home are.
	mkdir /mnt/home && cp "$(command -v etude)" /mnt/home
	HOME=/mnt/home /mnt/home/etude run --out out
	rm -rf /mnt/home
}

if test "$1" = --inside; then
	"$2"
	exit
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/bin" "$work/mnt" && cp "$1" "$work/bin/etude"
PATH=$work/bin:$PATH GIT_CONFIG_GLOBAL=/dev/null bwrap --dev-bind / / --bind "$work/mnt" /mnt sh "$(realpath "$0")" --inside "$2"
tar -czf "$3" --owner=0 --group=0 --numeric-owner --exclude='*.sample' -C "$work/mnt" .
