
# The two commands are split into words, and never taken as file patterns.
set -f
rio_cr=$(printf '\r')

at_device() { # NAME [TARGET]
    rio_device=$1 rio_target=${2-}
}

stop_with() { # STATUS CAUSE
    printf 'error: %s: %s\n' "$rio_device${rio_target:+ at $rio_target}" "$2" >&2
    exit "$1"
}

# Reads a register into rio_found, as 0x and eight digits.
do_read() { # OFFSET
    rio_tries_left=3
    until rio_reply=$($RIO_READ $rio_target "$1" </dev/null); do
        rio_tries_left=$((rio_tries_left - 1))
        [ "$rio_tries_left" -gt 0 ] || stop_with 3 "cannot read register $1"
    done
    rio_found=${rio_reply%"$rio_cr"}
    case $rio_found in
    0[xX] | 0[xX]*[!0-9a-fA-F]*) rio_found= ;;
    0 | 0[xX]*) ;;
    0* | *[!0-9]*) rio_found= ;;
    esac
    [ -n "$rio_found" ] && rio_found=$(printf '0x%08x' "$rio_found") && [ ${#rio_found} = 10 ] ||
        stop_with 3 "register $1 reads \"$rio_reply\", which is not a 32-bit number"
}

do_write() { # OFFSET VALUE
    $RIO_WRITE $rio_target "$1" "$2" </dev/null || stop_with 3 "cannot write register $1"
}

# The write may take effect and yet get no answer. A later check shows whether it did.
do_attempt() { # OFFSET VALUE
    $RIO_WRITE $rio_target "$1" "$2" </dev/null 2>/dev/null || :
}

# Sets rio_merged to the value that was read, with the bits of MASK taken from VALUE.
# It works on halves, since a shell's arithmetic may be signed and 32 bits wide.
merge_bits() { # VALUE MASK
    rio_merged=$(printf '0x%04x%04x' \
        $((${rio_found%????} & ~${2%????} | ${1%????} & ${2%????})) \
        $((0x${rio_found#??????} & ~0x${2#??????} | 0x${1#??????} & 0x${2#??????})))
}

do_modify() { # OFFSET VALUE MASK
    do_read "$1"
    merge_bits "$2" "$3"
    do_write "$1" "$rio_merged"
}

reads_as() { # OFFSET VALUE MASK
    do_read "$1"
    merge_bits "$2" "$3"
    rio_mismatch="register $1 reads $rio_found, not $2 under the mask $3"
    [ "$rio_merged" = "$rio_found" ]
}

do_expect() { # OFFSET VALUE MASK MEANING
    reads_as "$@" || stop_with 1 "$rio_mismatch; expected: $4"
}

do_poll() { # OFFSET VALUE MASK SECONDS MEANING
    rio_left=$4
    until reads_as "$@"; do
        [ "$rio_left" -gt 0 ] || stop_with 3 "$rio_mismatch; expected within $4 s: $5"
        rio_left=$((rio_left - 1))
        sleep 1
    done
}
