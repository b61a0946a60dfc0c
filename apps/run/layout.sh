# shellcheck shell=bash
# Where the processes go: `shares` gets the ranks of each host, and `counts` those with its ghosts.

count_ranks() {
    ranks=$((ranks_asked ? ranks_asked : allocated))
    ((ranks)) || die "say how many ranks with -n N. See wraith-run --help."
    ((simulated <= ranks)) || die "$simulated nodes need at least as many ranks, but -n is $ranks."
    # Without mpiprocs, PBS names each host once, however many cores it gives.
    [[ $batch_system != PBS ]] || ((allocated > ${#hosts[@]})) || return 0
    ((!allocated || ranks <= allocated)) ||
        warn "$ranks ranks are more than the $allocated tasks of this $batch_system job."
}

# Only Hydra takes each loopback address for a host, so otherwise the library has to cut the host
# up. Its nodes are equal but for the last, which is why some counts cannot be met.
simulate_by_node_size() {
    local per_node=$(((ranks + simulated - 1) / simulated))
    local nodes=$(((ranks + per_node - 1) / per_node))
    ! $plain || ((simulated == 1)) ||
        warn "${launcher[0]} cannot simulate nodes, so this plain run has one."
    ((nodes == simulated)) || warn "$ranks ranks at $per_node a node fill $nodes nodes, not $simulated."
    node_size=$((per_node + ghosts))
    settings+=("WRAITH_NODE_SIZE=$node_size")
}

simulate_by_address() {
    local i
    for ((i = 1; i <= simulated; i++)); do
        hosts+=("127.$((i >> 16)).$((i >> 8 & 255)).$((i & 255))")
    done
}

# Whether a loss of the preload would go unseen. wraith-guard knows PMI's socket and PMIx, but not
# Cray's PMI. A program that is itself linked with MPI has nothing before it to lose the preload.
may_lose_preload_unseen() {
    [[ $launcher_kind == pals || ($launcher_kind == srun && $slurm_pmi != @(pmi2|pmix*)) ]] &&
        [[ $(LD_PRELOAD='' ldd -- "$(type -P -- "${program[0]}")" 2>/dev/null) != *$'\t'lib@(mpi|wraith)* ]]
}

# Within a node the ranks need nobody's help. The library sees that from the counts.
count_ghosts() {
    local has_nodes=$((ranks > 1 && (simulated > 1 || ${#hosts[@]} > 1)))
    if ! deals_in_blocks && [[ ! $ghosts ]]; then
        warn "srun's distribution $(slurm_distribution) leaves no place for ghosts, so the ranks' threads serve. For ghosts, give --ghosts 1."
        ghosts=0
    elif ! deals_in_blocks && ((ghosts)); then
        warn "with ghosts the ranks are dealt out in blocks, not by srun's distribution $(slurm_distribution)."
    fi
    if [[ ! $ghosts ]] && ((has_nodes || node_size)); then
        ghosts=1
        if may_lose_preload_unseen; then
            warn "${program[0]} is not itself linked with MPI, and under this launcher nobody can tell whether it passes Wraith on. So there are no ghosts, and the ranks' threads serve. If it keeps LD_PRELOAD, give --ghosts 1."
            ghosts=0
        fi
    fi
    [[ ! $ghosts ]] || $plain || settings+=("WRAITH_GHOSTS=$ghosts")
    ghosts=${ghosts:-0}
}

# The launcher is always told the hosts: if it chose them, the number of ghosts would be unknown.
choose_hosts() {
    ((simulated || ${#hosts[@]})) || read_allocation
    count_ranks
    count_ghosts
    if ((simulated)) && [[ $launcher_kind == hydra ]]; then
        simulate_by_address
    elif ((simulated)); then
        simulate_by_node_size
    fi
    ((${#hosts[@]})) || hosts=(localhost)

    local host
    local -A seen
    for host in "${hosts[@]}"; do
        [[ ! ${seen[$host]-} ]] || die "host '$host' is named twice."
        seen[$host]=yes
    done
}

# deal COUNT adds that many ranks to `shares`, as evenly as the slots allow while any is free.
deal() {
    local left=$1 i open each
    while ((left)); do
        open=()
        for i in "${!hosts[@]}"; do
            ((shares[i] >= ${slots[i]-0})) || open+=("$i")
        done
        ((${#open[@]})) || open=("${!hosts[@]}")
        each=$((left < ${#open[@]} ? 1 : left / ${#open[@]}))
        for i in "${open[@]:0:left}"; do
            local room=$((${slots[i]-0} - shares[i]))
            ((room > 0 && room < each)) || room=$each
            shares[i]=$((shares[i] + room)) left=$((left - room))
        done
    done
}

# PALS knows one count for all hosts, of which the last may fall short.
deal_by_one_count() {
    local i left=$ranks each=$(((ranks + ${#hosts[@]} - 1) / ${#hosts[@]}))
    ((ranks != allocated || each >= ${slots[0]-0})) || each=${slots[0]}
    for i in "${!hosts[@]}"; do
        shares[i]=$((left < each ? left : each)) left=$((left - shares[i]))
        ((ranks > allocated || shares[i] <= slots[i])) ||
            die "PALS would put ${shares[i]} ranks on ${hosts[i]}, which has ${slots[i]} slot(s). Ask for equal nodes, or use --hosts."
    done
}

# A node always keeps one rank.
ghosts_of_node() {
    echo $((node_size && ghosts >= node_size ? node_size - 1 : ghosts))
}

place_processes() {
    local i nodes=1 node_ghosts
    node_ghosts=$(ghosts_of_node)
    for i in "${!hosts[@]}"; do
        shares[i]=0
    done
    if [[ $launcher_kind == pals ]]; then deal_by_one_count; else deal "$ranks"; fi
    for i in "${!hosts[@]}"; do
        if ((!shares[i])); then
            unset 'hosts[i]' 'shares[i]'
            continue
        fi
        ((!node_size)) || nodes=$(((shares[i] - 1) / (node_size - node_ghosts) + 1))
        counts+=($((shares[i] + nodes * node_ghosts)))
        processes=$((processes + counts[-1]))
    done
    hosts=("${hosts[@]}") shares=("${shares[@]}")
}
