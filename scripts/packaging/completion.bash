# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Completion for perf-fdo. The commands and options are read from its help, so they keep in step.

# _perf_fdo_help PROGRAM COMMAND: record takes the options of convert besides its own.
_perf_fdo_help() {
	"$1" "$2" -h
	[[ $2 != record ]] || "$1" -h
}

_perf_fdo() {
	local program=$1 word=$2 option=$3 choices

	# Bash makes a word of its own of the "=" in --option=value.
	[[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
	[[ $word != = ]] || word=

	if ((COMP_CWORD == 1)); then
		choices=$("$program" -h 2>/dev/null | sed -nE 's/^(usage:)? +perf fdo ([a-z]+) .*/\2/p')
	elif [[ $option == --compat ]]; then
		choices='6.1 autofdo'
	elif [[ $option == --gcov-version ]]; then
		choices='1 2 3'
	elif [[ $word == -* && " ${COMP_WORDS[*]:0:COMP_CWORD} " != *' -- '* ]]; then
		choices=$(_perf_fdo_help "$program" "${COMP_WORDS[1]}" 2>/dev/null |
			sed -nE 's/^ +(-[[:alpha:]], )?(--[a-z0-9-]+).*/\2/p')
	fi
	mapfile -t COMPREPLY < <(compgen -W "${choices-}" -- "$word")
}

complete -o default -F _perf_fdo perf-fdo
