# shellcheck shell=bash
# Keeps the ranks on the CPUs that they would have without ghosts.
#
# Launchers choose a binding by the number of processes, by rules that differ with the release and
# the site. So we start a shell in place of each rank, with no ghosts, and ask where it has landed.

# Hydra binds only when asked, and then takes the places in an order that later processes do not
# change. Outside a job, each srun would get other CPUs.
must_ask_for_binding() {
    ((processes > ranks)) && ! $dry_run && [[ $launcher_kind != hydra ]] &&
        [[ $launcher_kind != srun || ${SLURM_JOB_NODELIST-} ]]
}

# Sets `cpus` to each rank's list, and fails if any is missing. A launcher may label the lines.
ask_for_binding() {
    local line report="echo \"wraith-cpus $process_number \$list.\""
    begin_launch "$ranks" "${shares[@]}"
    [[ $launcher_kind != srun ]] || launch+=(--output=all)
    launch+=(/bin/sh -c "while read -r name list; do
        [ \"\$name\" != Cpus_allowed_list: ] || $report; done </proc/self/status")
    while IFS= read -r line; do
        [[ ! $line =~ wraith-cpus\ ([0-9]+)\ ([0-9,-]+)\. ]] || cpus[BASH_REMATCH[1]]=${BASH_REMATCH[2]}
    done < <("${launch[@]}" </dev/null 2>/dev/null)
    ((${#cpus[@]} == ranks))
}

# list_host FIRST_RANK RANKS sets `list` to a word for each process of a host: its CPUs, or - for a
# ghost.
list_host() {
    local rank ghost step=$((node_size ? node_size - node_ghosts : $2))
    list=''
    for ((rank = 0; rank < $2; rank++)); do
        list+=" ${cpus[$1 + rank]}"
        (((rank + 1) % step == 0 || rank + 1 == $2)) || continue
        for ((ghost = 0; ghost < node_ghosts; ghost++)); do
            list+=' -'
        done
    done
}

# Sets `binding_script`, in which neighbouring hosts that are alike share a branch.
keep_binding() {
    local cpus=() i list last='' rank=0 process=0 branches='' node_ghosts
    must_ask_for_binding || return 0
    if ! ask_for_binding; then
        warn "${launcher[0]} did not say where it binds the ranks, so they may be bound otherwise than without Wraith."
        return
    fi
    node_ghosts=$(ghosts_of_node)
    for i in "${!hosts[@]}"; do
        list_host "$rank" "${shares[i]}"
        [[ $list == "$last" ]] || branches="[ $process_number -ge $process ]; then set --$list;
            shift \$((($process_number - $process) % \$#)); ${branches:+elif $branches}"
        last=$list rank=$((rank + shares[i])) process=$((process + counts[i]))
    done
    binding_script="if ${branches}fi; [ \"\$1\" = - ] || taskset -pc \"\$1\" \$\$ >/dev/null; "
}
