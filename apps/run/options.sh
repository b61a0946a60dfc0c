# shellcheck shell=bash
# The command line, and the settings that decide how many processes there are.

usage() {
    cat <<END
usage: wraith-run [-n N] [OPTIONS] [--] PROGRAM [ARGS]
       wraith-run --check [OPTIONS]

Runs an MPI program under Wraith. The program sees N ranks; the ghosts are added.

  -n N                    ranks, over all nodes (default: the tasks of the batch job)
  --ghosts G              ghosts per node (default: WRAITH_GHOSTS or CSP_NG, or else
                          1, or 0 if there is only one node)
  --simulate-nodes K      spread the ranks over K simulated nodes on this host
  --hosts A,B,...         spread the ranks over these hosts (default: those of the
                          Slurm, PBS or LSF job, or else this host)
  --report[=FILE]         end with a summary and advice; FILE gets the full report
  --plain                 run the same ranks without Wraith, as a baseline
  --launcher COMMAND      an mpiexec or srun, with any options (default:
                          WRAITH_LAUNCHER, or else $mpiexec)
  -L, --launcher-arg WORD give WORD to the launcher; repeat it for each word
  --check                 run a short job, and say what Wraith can do here
  --dry-run               print the command and do not run it
  -h, --help              print this text
  --version               print the version
END
}

# parse_count VARIABLE NAME TEXT MINIMUM
parse_count() {
    if [[ ! $3 =~ ^\+?[0-9]{1,9}$ ]] || ((10#${3#+} < $4 || 10#${3#+} > 1000000)); then
        die "$2 must be a whole number from $4 to 1000000, not '$3'."
    fi
    printf -v "$1" %d "$((10#${3#+}))"
}

# setting NAME DEFAULT prints a variable as the library reads it: trimmed, and unset if blank.
setting() {
    local value
    IFS=$' \t\r\n' read -r value <<<"${!1-}"
    printf %s "${value:-$2}"
}

set_option() {
    case $1 in
    -n | -np) parse_count ranks_asked "$1" "$2" 1 ;;
    --ghosts) parse_count ghosts "$1" "$2" 0 ;;
    --simulate-nodes) parse_count simulated "$1" "$2" 1 ;;
    --hosts)
        [[ $2, =~ ^([A-Za-z0-9_][A-Za-z0-9_.-]*,)+$ ]] ||
            die "--hosts must be host names with commas between them, not '$2'."
        IFS=, read -ra hosts <<<"$2"
        ;;
    --launcher)
        [[ $2 == *[![:space:]]* ]] || die "--launcher needs a command, such as srun."
        launcher_command=$2
        ;;
    -L | --launcher-arg) launcher_args+=("$2") ;;
    --report)
        [[ $2 ]] || die "--report= needs a file name."
        report=true
        settings+=("WRAITH_REPORT=$(quote "$2")")
        ;;
    --check | --dry-run | --plain | --help | --version) die "$1 takes no value." ;;
    *) die "unknown option '$1'. See wraith-run --help." ;;
    esac
}

parse_arguments() {
    launcher_command=$(setting WRAITH_LAUNCHER "$mpiexec")
    while [[ ${1-} == -* ]]; do
        case $1 in
        -h | --help) usage && exit ;;
        --version) echo "wraith-run $version ($mpi_family, $mpiexec)" && exit ;;
        --dry-run) dry_run=true ;;
        --check) check=true ;;
        --plain) plain=true ;;
        --report) report=true ;;
        --) shift && break ;;
        -n[0-9]*) set_option -n "${1#-n}" ;;
        --*=*) set_option "${1%%=*}" "${1#*=}" ;;
        -n | -np | --ghosts | --simulate-nodes | --hosts | --launcher | -L | --launcher-arg)
            (($# > 1)) || die "$1 needs a value."
            set_option "$1" "$2"
            shift
            ;;
        *) die "unknown option '$1'. See wraith-run --help." ;;
        esac
        shift
    done
    program=("$@")

    if $check; then
        [[ $# == 0 && $plain$report$dry_run != *true* ]] ||
            die "--check takes no program, nor --plain, --report or --dry-run."
    else
        (($#)) || die "name a program to run. See wraith-run --help."
    fi
    ! $report || ! $plain || die "--plain runs without Wraith, so there is nothing to --report."
    ((!simulated || !${#hosts[@]})) || die "give --hosts or --simulate-nodes, not both."
}

# The ghost count here must be the library's, so this reads the same settings.
read_settings() {
    if $plain; then
        settings+=(WRAITH_DISABLE=1) # for a program that is linked with the library
        ghosts=0
        return
    fi
    local disable
    disable=$(setting WRAITH_DISABLE 0)
    case ${disable,,} in
    0 | false | no | off) ;;
    1 | true | yes | on) ghosts=0 ;;
    *) die "WRAITH_DISABLE must be 0 or 1, not '$disable'." ;;
    esac
    local variable=WRAITH_GHOSTS
    [[ $(setting WRAITH_GHOSTS '') || ! $(setting CSP_NG '') ]] || variable=CSP_NG
    [[ $ghosts || ! $(setting "$variable" '') ]] ||
        parse_count ghosts "$variable" "$(setting "$variable" '')" 0
    if ((simulated)); then
        unset WRAITH_NODE_SIZE
    else
        parse_count node_size WRAITH_NODE_SIZE "$(setting WRAITH_NODE_SIZE 0)" 0
    fi
}
