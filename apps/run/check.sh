# shellcheck shell=bash
# wraith-run --check: runs wraith-check through wraith-run, and sorts what the job says.

check_seconds=30

say() {
    printf '%-10s %s\n' "$1" "$2"
}

# Two ranks on each node are enough for every route.
choose_check_job() {
    local word count=0 nodes
    job=("$BASH" "${BASH_SOURCE[0]}" "--launcher=$launcher_command" ${ghosts:+"--ghosts=$ghosts"})
    for word in "${launcher_args[@]}"; do
        job+=("--launcher-arg=$word")
    done
    ((!${#hosts[@]})) || job+=("--hosts=$(with_commas "${hosts[@]}")")
    ((simulated || ${#hosts[@]})) || read_allocation
    ((${#hosts[@]} || simulated)) || simulated=2
    nodes=$((simulated + ${#hosts[@]}))
    for word in "${slots[@]}"; do
        count=$((count + (word < 2 ? word : 2)))
    done
    ((count > 1)) || count=$((2 * nodes))
    count=$((ranks_asked ? ranks_asked : count))
    ((!simulated)) || job+=("--simulate-nodes=$simulated")
    job+=("-n$count" "$helpers/wraith-check")
    if [[ $batch_system ]]; then
        say job "$count ranks on the $nodes node(s) of this $batch_system job"
    elif ((simulated)); then
        say job "$count ranks on $nodes simulated node(s); check the network from a job on two nodes"
    else
        say job "$count ranks on $nodes host(s)"
    fi
}

# Prints the findings in the job's output, and fills `changes`, and `rest` with others' lines.
sort_findings() {
    local line bells=() network=''
    while IFS= read -r line; do
        case $line in
        *'wraith-check '*) line=${line#*wraith-check } && say "${line%% *}" "${line#* }" ;;
        *'wraith: '@(WRAITH|CSP)_+([A-Z_])=*' makes no sense'*) changes+=("${line#*wraith: }") ;;
        *'wraith: '@(WRAITH|CSP)_+([A-Z_])=* | *'wraith: process '+([0-9])' on node '*) ;;
        *'wraith: the doorbell of '*) bells+=("${line#*the doorbell of }") ;;
        *"wraith: the MPI library's puts"*) network=${line#*wraith: } ;;
        *wraith?(-run)': '*) changes+=("${line#*wraith?(-run): }") ;;
        *) rest+=("$line") ;;
        esac
    done <<<"$1"
    [[ ! $network ]] || say network "$network"
    if ((${#bells[@]})); then
        say doorbell "it works on ${#bells[@]} host(s): ${bells[0]}"
    elif ((simulated || ${#hosts[@]} == 1)); then
        say doorbell "not tried: one host needs only loopback"
    fi
}

check_site() {
    local job output status=0 changes=() rest=() line
    local -A said
    say Wraith "$version for $mpi_family, $library"
    identify_launcher
    say launcher "${launcher[*]} ($launcher_kind)"
    choose_check_job
    output=$(WRAITH_VERBOSE=1 timeout --kill-after=5 $check_seconds "${job[@]}" 2>&1 </dev/null) ||
        status=$?
    sort_findings "$output"
    if ((status == 124 || status == 137)); then
        changes+=("the job did not end in $check_seconds s. Try it with --launcher, or a small MPI program without Wraith.")
    elif ((status)); then
        changes+=("the job failed with status $status.")
    fi
    for line in "${changes[@]}"; do
        [[ ${said[$line]-} ]] || say change "$line"
        said[$line]=yes
    done
    ((${#changes[@]})) || say change nothing
    ((!status || !${#rest[@]})) || printf '%s\n' "${rest[@]:0:20}" >&2
    exit $((${#changes[@]} > 0))
}
