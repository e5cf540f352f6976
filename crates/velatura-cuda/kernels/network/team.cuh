// On Hopper, the blocks of 256 channels in one launch, in which a window goes through a whole block on chip.
//
// A team of four warpgroups shares a window. Each is a part: two experts, two heads, and 64 outputs of the merge and of
// the projection. The two thread blocks of a cluster each hold two parts, of one team or of two. Between the products,
// the parts give each other their codes through shared memory. The weights stream past, and both teams use them.
// lone_team.cuh and two_teams.cuh have what a part does.
//
// Each step of the chain is a block. Its windows are dealt out in order, and the next block's follow them, so a wait
// for a tile is always for an earlier task.
#pragma once
#include "hints.cuh"

// What so many teams share. SCRATCH_BYTES of shared memory are for their own use.
template <u32 TEAMS, u32 SCRATCH_BYTES>
struct Teams {
  static constexpr int C = 256, SLABS = C / 32, PARTS = 4;
  static constexpr u32 SIDES = 2, COUNT = TEAMS;
  // A lone team does not wait for fences: see hints.cuh. Each block blanks its input, which the next one then writes.
  static constexpr bool TAKES_HINTS = TEAMS == 1;
  static constexpr u32 TILE_COUNTERS = TAKES_HINTS ? 2 : 1;
  using Head = WindowHeadKernel<C>;

  // A part's weights come in two rounds: two experts and the merge, then two heads and the projection. A round takes
  // the three buffers of the part's side of the thread block. Part p has the experts and the heads p and p + 4.
  enum Round : u32 { FEED_FORWARD, ATTENTION };
  static constexpr u32 BUFFERS = 3, PRODUCT = 2;
  static constexpr u32 EXPERT_BYTES = ExpertKernel<C>::WEIGHT_BYTES, PRODUCT_BYTES = SkipKernel<C, 64>::WEIGHT_BYTES;
  static constexpr u32 WEIGHT_BYTES = 2 * (EXPERT_BYTES + Head::WEIGHT_BYTES + PRODUCT_BYTES);
  static constexpr u32 BUFFER_BYTES = std::max(EXPERT_BYTES, Head::WEIGHT_BYTES);
  static constexpr u32 SIDE_BYTES = 2 * BUFFER_BYTES + PRODUCT_BYTES;

  // There are two tables, each [part][2 slabs][thread] of codes.
  static constexpr u32 SLAB_BYTES = 2048, TABLE_BYTES = SLABS * SLAB_BYTES, TABLES = SIDES * SIDE_BYTES;
  static constexpr u32 SCRATCH = TABLES + 2 * TABLE_BYTES, HANDOVERS = SCRATCH + SCRATCH_BYTES;
  using Shared = Stage<HANDOVERS + Handover::BYTES * (SIDES * BUFFERS + 2 + 2 * TEAMS)>;

  static DEVICE u32 part_of(u32 side) { return blockIdx.x % 2 * SIDES + side; }
  static DEVICE u32 buffer_at(u32 side, u32 buffer) { return side * SIDE_BYTES + buffer * BUFFER_BYTES; }

  static DEVICE Handover handover(u32 index) { return {Shared{}.address(HANDOVERS + Handover::BYTES * index)}; }
  static DEVICE Handover of_buffer(u32 side, u32 buffer) { return handover(BUFFERS * side + buffer); }
  static DEVICE Handover of_table(u32 table) { return handover(SIDES * BUFFERS + table); }
  // A window's tiles in device memory: ready to be read, and written.
  static DEVICE Handover of_input(u32 team) { return handover(SIDES * BUFFERS + 2 + 2 * team); }
  static DEVICE Handover of_output(u32 team) { return handover(SIDES * BUFFERS + 3 + 2 * team); }

  // Walks a cluster's tasks. Each is one window for each team; the last of a block may lie outside the tensor.
  class Tasks {
    const ChainArgs& chain;
    u32 index = 0, task = blockIdx.x / 2;

    DEVICE void skip_done_steps() {
      while (more() && task >= step().rows.value) task -= step().rows.value, ++index;
    }

   public:
    u32 done = 0;

    DEVICE Tasks(const ChainArgs& chain) : chain(chain) { skip_done_steps(); }
    DEVICE bool more() const { return index < u32(chain.length); }
    DEVICE const Step& step() const { return chain.steps[index]; }
    DEVICE void advance() { ++done, task += gridDim.x / 2, skip_done_steps(); }
    DEVICE Quarter quarter(u32 team, u32 which) const { return quarter_of(step().args, task * TEAMS + team, which); }
    DEVICE Counter* counters(const Quarter& q) const {
      return chain.counters->tiles + (q.inside ? TILE_COUNTERS * q.tile : 0);
    }
    // The first block writes a tensor that nothing has blanked.
    DEVICE bool has_hints() const { return TAKES_HINTS && step().tile_count > PARTS; }
  };

  // One warp fetches a side's weights, and watches the tiles of the team of that number.
  static DEVICE void supply(const ChainArgs& chain, u32 side) {
    for (Tasks tasks(chain); tasks.more(); tasks.advance()) {
      const uint4* weights = tasks.step().args.weights + part_of(side) * (WEIGHT_BYTES / 16);
      const Quarter q = tasks.quarter(min(side, TEAMS - 1), lane() % 4);
      const Counter* counters = tasks.counters(q);
      const u32 count = q.inside ? tasks.step().tile_count : 0;
#pragma unroll 1
      for (u32 piece = 0; piece < 2 * BUFFERS; ++piece) {
        const u32 round = piece / BUFFERS, buffer = piece % BUFFERS;
        // By now the task before has little left to do, and this one's experts are on their way.
        if (piece == PRODUCT && side < TEAMS) {
          await_count(counters[0], tasks.has_hints() && q.inside ? count - PARTS : count);
          if (tasks.has_hints()) await([&] { return peek(counters[1]) >= count; });
          arrive(of_input(side).filled);
        }
        // The projection, which overwrites the blanks of the block before, waits for its weights and so for this.
        if (piece == BUFFERS + PRODUCT && tasks.has_hints()) await_count(counters[0], count);
        const u32 bytes = buffer == PRODUCT ? PRODUCT_BYTES : round == ATTENTION ? Head::WEIGHT_BYTES : EXPERT_BYTES;
        of_buffer(side, buffer).await_free(round);
        const u32 address = Shared{}.address(buffer_at(side, buffer));
        if (elected()) copy_bulk(address, weights, bytes, of_buffer(side, buffer).filled);
        weights += bytes / 16;
      }
    }
  }

  // One warp counts what a team has written, so that the team does not wait for the fence. First it brings the later
  // blocks' weights into the cache.
  static DEVICE void announce(const ChainArgs& chain, u32 team) {
#pragma unroll 1
    for (u32 i = team; i < u32(chain.length); i += TEAMS) prefetch_next_weights(chain.steps[i].args, blockIdx.x, true);
    for (Tasks tasks(chain); tasks.more(); tasks.advance()) {
      const Quarter q = tasks.quarter(team, lane() % 4);
      Counter* counter = ahead(tasks.counters(q));
      const bool wanted = lane() < 4 && q.inside && tasks.step().is_awaited;
      of_output(team).await_filled(tasks.done);
      if (wanted) asm volatile("red.release.gpu.global.add.u32 [%0], %1;" ::"l"(counter), "n"(SIDES) : "memory");
      __syncwarp();
      arrive(of_output(team).emptied());
    }
  }

  // One warpgroup.
  struct Part {
    Tasks tasks;
    const u32 group = warpgroup(), own_quarter = uniform(quarter());
    const u32 team = TEAMS > 1 ? group / SIDES : 0, side = group % SIDES, part = part_of(side);
    // This part's slabs of its team's first table.
    const u32 place = TABLES + team * TABLE_BYTES + 2 * part * SLAB_BYTES;
    const u32 own_row = kept(Shared{}.address(place) + threadIdx.x % 128 * 16);
    // Products that share the tensor cores evenly all end together, and leave them idle during the scalar work.
    const Rota rota = {group, SIDES * TEAMS};
    u32 table_uses = 0;

    DEVICE Shared await_buffer(u32 buffer, Round round) const {
      // Hidden, or the compiler works out every descriptor ahead, and runs out of uniform registers.
      const Shared weights = {uniform(buffer_at(side, buffer))};
      of_buffer(side, buffer).await_filled(round);
      return weights;
    }
    DEVICE void leave_buffer(u32 buffer) const { arrive(of_buffer(side, buffer).emptied()); }

    template <int N>
    DEVICE void begin_in_turn(const Shared& weights, Halves<N>& acc, Codes* a, Start start) const {
      rota.await();
      weights.template begin<SLABS>(acc, a, 0, start);
      rota.pass();
    }

    DEVICE void put(const Codes& c, u32 offset) const {
      asm volatile("st.shared.v4.b32 [%0], {%1,%2,%3,%4};"
                   :
                   : "r"(own_row + offset), "r"(c.r[0]), "r"(c.r[1]), "r"(c.r[2]), "r"(c.r[3])
                   : "memory");
    }

    // This thread's codes of one of a part's two slabs.
    static DEVICE Codes given(u32 table, u32 part, u32 slab) {
      const uint4 v = Shared{}.at(TABLES + table * TABLE_BYTES + (2 * part + slab) * SLAB_BYTES)[threadIdx.x % 128];
      return {v.x, v.y, v.z, v.w};
    }
  };
};

// `Member` is a `Part` of its `Team`, with the products of a block.
template <class Member>
struct TeamChain {
  using Team = typename Member::Team;
  static constexpr u32 SIDES = Team::SIDES, SLABS = Team::SLABS, MEMBERS = SIDES * Team::COUNT;
  // After the teams comes a warpgroup that serves them.
  static constexpr Shape SHAPE = {Team::WEIGHT_BYTES,         Team::Shared::TOTAL, MEMBERS + 1,
                                  registers_for(MEMBERS + 1), 64,                  STARTS_EARLY};

  static DEVICE void perform(Member& m) {
    const Args& args = m.tasks.step().args;
    const Quarter q = m.tasks.quarter(m.team, m.own_quarter);
    const uint4* input = ahead(tile_or_zeros(args.input, q.tile, SLABS, q.inside));
    Team::of_input(m.team).await_filled(m.tasks.done);
    // Both sides read the tile, so it goes through L1, which the wait for it has cleared.
    const auto cached = [&](u32 slab) {
      const uint4 v = __ldca(input + 32 * slab);
      return Codes{v.x, v.y, v.z, v.w};
    };
    Codes x[SLABS];
    UNROLL for (int slab = 0; slab < SLABS; ++slab) x[slab] = cached(slab);
    Codes own[2] = {cached(2 * m.part), cached(2 * m.part + 1)};
    if (Team::TAKES_HINTS && __any_sync(WARP, has_blank<SLABS>(x) || has_blank<2>(own))) {
      await_count(*m.tasks.counters(q), m.tasks.step().tile_count);
      load_slabs(x, input);
      load_slabs(own, input, 2 * m.part);
    }

    m.experts(x, args.hidden_may_overflow);
    quantise_all(m.product(own, Team::FEED_FORWARD), own);
    m.trade(own, x);
    const bool hints = Team::TAKES_HINTS && q.inside && m.tasks.step().is_awaited;
    if (hints) UNROLL for (int i = 0; i < 2; ++i) blank_slab(const_cast<uint4*>(input), 2 * m.part + i);
    m.heads(x);
    uint4* out = ahead(tile_at(args.output, q.tile, SLABS) + 64 * m.part);
    Counter* hint = ahead(m.tasks.counters(q) + 1);
    Team::of_output(m.team).await_free(m.tasks.done);
    const Halves<64> raw = m.product(own, Team::ATTENTION);
    if (q.inside) store_codes(out, raw);
    if (hints) give_hint(*hint);
    arrive(Team::of_output(m.team).filled);
    if (q.inside && args.other) store_pooled(pooled_words(args, q, SLABS) + 256 * m.part, raw);
    __syncwarp();
  }

  static DEVICE void open_barriers() {
    constexpr u32 BUFFERS = SIDES * Team::BUFFERS;
    UNROLL for (u32 i = 0; i < BUFFERS; ++i) if (threadIdx.x == 32 * i) Team::handover(i).open(1, 128 * Team::COUNT);
    UNROLL for (u32 i = 0; i < 2; ++i) {
      if (threadIdx.x != 32 * (BUFFERS + i)) continue;
      Member::open_table(i);
      if (i < Team::COUNT) Team::of_input(i).open(32, 1), Team::of_output(i).open(128 * SIDES, 32);
    }
  }

  static DEVICE void run(const ChainArgs& chain) {
    typename Team::Shared{}.write_zeros();
    open_barriers();
    publish_shared();
    __syncthreads();
    cluster_barrier();
    await_previous_kernel();

    const u32 warp = uniform(threadIdx.x / 32), first_server = 4 * MEMBERS;
    if (warp < first_server) {
      Member member = {{chain}};
      if (member.group + 1 == MEMBERS) member.rota.pass();
      for (; member.tasks.more(); member.tasks.advance()) perform(member);
      if (member.group == 0) member.rota.await();
      member.await_partner();
    } else if (warp < first_server + SIDES) {
      Team::supply(chain, warp - first_server);
    } else if (warp < first_server + SIDES + Team::COUNT) {
      Team::announce(chain, warp - first_server - SIDES);
    }
    // Neither thread block ends before the other. This does not wait for what is on its way between them.
    cluster_barrier();
  }
};
