// On Hopper, the blocks of 256 channels in one launch, in which a window goes through a whole block on chip.
//
// A team of four warpgroups shares a window. Each is a part: two experts, two heads, and 64 outputs of the merge and of
// the projection. The two thread blocks of a cluster each hold two parts, of one team or of two. Between the products,
// the parts give each other their codes through shared memory. The weights stream past, and both teams use them.
//
// Each step of the chain is a block. Its windows are dealt out in order, and the next block's follow them, so a wait
// for a tile is always for an earlier task.
#pragma once
#include "chain.cuh"

struct Teams {
  static constexpr int C = 256, SLABS = C / 32, PARTS = 4;
  static constexpr u32 MOST_TEAMS = 2, SIDES = 2;
  using Head = WindowHeadKernel<C>;

  // A part's weights come in two rounds: two experts and the merge, then two heads and the projection. A round takes
  // the three buffers of the part's side of the thread block.
  enum Round : u32 { FEED_FORWARD, ATTENTION };
  static constexpr u32 BUFFERS = 3, PRODUCT = 2;
  static constexpr u32 EXPERT_BYTES = ExpertKernel<C>::WEIGHT_BYTES, PRODUCT_BYTES = SkipKernel<C, 64>::WEIGHT_BYTES;
  static constexpr u32 WEIGHT_BYTES = 2 * (EXPERT_BYTES + Head::WEIGHT_BYTES + PRODUCT_BYTES);
  static constexpr u32 BUFFER_BYTES = std::max(EXPERT_BYTES, Head::WEIGHT_BYTES);
  static constexpr u32 SIDE_BYTES = 2 * BUFFER_BYTES + PRODUCT_BYTES;

  // A team's table is [slab][thread] of codes. A part's two slabs there also serve for its keys and values.
  static constexpr u32 SLAB_BYTES = 2048, TABLE_BYTES = SLABS * SLAB_BYTES, TABLES = SIDES * SIDE_BYTES;
  static_assert(2 * SLAB_BYTES == EXCHANGE_BYTES);

  static constexpr u32 HANDOVERS = TABLES + MOST_TEAMS * TABLE_BYTES;
  using Shared = Stage<HANDOVERS + Handover::BYTES * (SIDES * BUFFERS + 3 * MOST_TEAMS)>;

  // After the teams comes a warpgroup that serves them.
  static constexpr u32 GROUPS = SIDES * MOST_TEAMS + 1;
  static constexpr Shape SHAPE = {WEIGHT_BYTES, Shared::TOTAL, GROUPS, registers_for(GROUPS), 64, false};

  static DEVICE u32 teams() { return warpgroups() / SIDES; }
  static DEVICE u32 part_of(u32 side) { return blockIdx.x % 2 * SIDES + side; }
  static DEVICE u32 buffer_at(u32 side, u32 buffer) { return side * SIDE_BYTES + buffer * BUFFER_BYTES; }

  static DEVICE Handover handover(u32 index) { return {Shared{}.address(HANDOVERS + Handover::BYTES * index)}; }
  static DEVICE Handover of_buffer(u32 side, u32 buffer) { return handover(BUFFERS * side + buffer); }
  static DEVICE Handover of_table(u32 team) { return handover(SIDES * BUFFERS + 3 * team); }
  // A window's tiles in device memory: ready to be read, and written.
  static DEVICE Handover of_input(u32 team) { return handover(SIDES * BUFFERS + 3 * team + 1); }
  static DEVICE Handover of_output(u32 team) { return handover(SIDES * BUFFERS + 3 * team + 2); }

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
    DEVICE Quarter quarter(u32 team, u32 which) const { return quarter_of(step().args, task * teams() + team, which); }
    DEVICE Counter& counter(const Quarter& q) const { return chain.counters->tiles[q.inside ? q.tile : 0]; }
  };

  // One warp fetches a side's weights, and watches the tiles of the team of that number.
  static DEVICE void supply(const ChainArgs& chain, u32 side) {
    for (Tasks tasks(chain); tasks.more(); tasks.advance()) {
      const uint4* weights = tasks.step().args.weights + part_of(side) * (WEIGHT_BYTES / 16);
#pragma unroll 1
      for (u32 piece = 0; piece < 2 * BUFFERS; ++piece) {
        const u32 round = piece / BUFFERS, buffer = piece % BUFFERS;
        // By now the task before has little left to do, and this one's experts are on their way.
        if (piece == PRODUCT && side < teams()) {
          const Quarter q = tasks.quarter(side, lane() % 4);
          await_count(tasks.counter(q), q.inside ? tasks.step().tile_count : 0);
          arrive(of_input(side).filled);
        }
        const u32 bytes = buffer == PRODUCT ? PRODUCT_BYTES : round == ATTENTION ? Head::WEIGHT_BYTES : EXPERT_BYTES;
        of_buffer(side, buffer).await_free(round);
        const u32 address = Shared{}.address(buffer_at(side, buffer));
        if (elected()) copy_bulk(address, weights, bytes, of_buffer(side, buffer).filled);
        weights += bytes / 16;
      }
    }
  }

  // One warp counts what a team has written, so that the team does not wait for the fence.
  static DEVICE void announce(const ChainArgs& chain, u32 team) {
    for (Tasks tasks(chain); tasks.more(); tasks.advance()) {
      const Quarter q = tasks.quarter(team, lane() % 4);
      Counter* counter = ahead(&tasks.counter(q));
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
    const u32 team = group / SIDES, side = group % SIDES, part = part_of(side);
    const u32 table = TABLES + team * TABLE_BYTES, place = table + 2 * part * SLAB_BYTES;
    const Exchange exchange = {Shared{}, place - group * EXCHANGE_BYTES, group};
    const u32 own_row = kept(Shared{}.address(place) + threadIdx.x % 128 * 16);
    // Products that share the tensor cores evenly all end together, and leave them idle during the scalar work.
    const Rota rota = {group, SIDES * teams()};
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

    // A use of the table: await_table, `send` and `put` for both slabs, have_given, take, leave_table.
    DEVICE void await_table() const {
      of_table(team).await_free(table_uses);
      acquire_from_partner();
    }
    DEVICE void send(const Codes& c, u32 slab) const {
      send_to_partner(own_row + slab * SLAB_BYTES, c, of_table(team).filled);
    }
    DEVICE void put(const Codes& c, u32 slab) const {
      asm volatile("st.shared.v4.b32 [%0], {%1,%2,%3,%4};"
                   :
                   : "r"(own_row + slab * SLAB_BYTES), "r"(c.r[0]), "r"(c.r[1]), "r"(c.r[2]), "r"(c.r[3])
                   : "memory");
    }
    DEVICE void have_given() const {
      // Each warp expects as much as its counterpart sends.
      if (elected()) expect_bytes(of_table(team).filled, 2 * SLAB_BYTES / 4);
      arrive(of_table(team).filled);
    }
    DEVICE void take(Codes (&all)[SLABS]) {
      of_table(team).await_filled(table_uses++);
      acquire_from_partner();
      UNROLL for (int slab = 0; slab < SLABS; ++slab) {
        const uint4 v = Shared{}.at(table + slab * SLAB_BYTES)[threadIdx.x % 128];
        all[slab] = {v.x, v.y, v.z, v.w};
      }
    }
    DEVICE void leave_table() const {
      arrive(of_table(team).emptied());
      __syncwarp();
      if (elected()) arrive_at_partner(of_table(team).emptied());
    }

    // The merge or the projection, of what the parts have given.
    DEVICE Halves<64> product(const Codes (&skip)[2], Round round) {
      have_given();
      const Shared weights = await_buffer(PRODUCT, round);
      Halves<64> acc;
      start_from_skip(acc, skip, weights.at(64 * C));
      Codes all[SLABS];
      take(all);
      begin_in_turn(weights, acc, all, FROM_ACCUMULATOR);
      leave_table();
      weights.finish(acc);
      leave_buffer(PRODUCT);
      return acc;
    }

    // In place. `own` is this part's slabs of `x`.
    DEVICE void feed_forward(Codes (&x)[SLABS], Codes (&own)[2], bool may_overflow) {
#pragma unroll 1
      for (u32 i = 0; i < 2; ++i) {
        const Shared expert = await_buffer(i, FEED_FORWARD);
        Halves<128> hidden;
        begin_in_turn(expert, hidden, x, FROM_ZERO);
        await_table();
        expert.finish(hidden);
        Codes h[4];
        activate(hidden, h, may_overflow);
        Halves<32> m;
        expert.template multiply<4>(m, h, 128 * C);
        const Codes made = quantise(m);
        send(made, i), put(made, i);
        leave_buffer(i);
      }
      quantise_all(product(own, FEED_FORWARD), own);
      await_table();
      UNROLL for (int i = 0; i < 2; ++i) send(own[i], i), put(own[i], i);
      have_given();
      take(x);
      leave_table();
    }

    // Gives this part's heads.
    DEVICE void attend(Codes (&x)[SLABS]) const {
      Codes made[2] = {};
#pragma unroll 1
      for (u32 i = 0; i < 2; ++i) {
        const Shared head = await_buffer(i, ATTENTION);
        Halves<96> z;
        begin_in_turn(head, z, x, FROM_ZERO);
        head.finish(z);
        if (i == 0) await_table();
        made[0] = made[1];
        const u32 scale = head.at(Head::SCALE)->x;
        made[1] = attend_window(Shared{}, exchange, z, scale, head.at(Head::PRIOR), [&] { leave_buffer(i); });
        send(made[1], i);
      }
      // Every warp is done with the keys and values.
      warpgroup_barrier(group);
      UNROLL for (int i = 0; i < 2; ++i) put(made[i], i);
    }

    DEVICE void perform() {
      const Args& args = tasks.step().args;
      const Quarter q = tasks.quarter(team, own_quarter);
      const uint4* input = ahead(tile_or_zeros(args.input, q.tile, SLABS, q.inside));
      of_input(team).await_filled(tasks.done);
      // Both sides read the tile, so it goes through L1, which the wait for it has cleared.
      const auto cached = [&](u32 slab) {
        const uint4 v = __ldca(input + 32 * slab);
        return Codes{v.x, v.y, v.z, v.w};
      };
      Codes x[SLABS];
      UNROLL for (int slab = 0; slab < SLABS; ++slab) x[slab] = cached(slab);
      Codes own[2] = {cached(2 * part), cached(2 * part + 1)};

      feed_forward(x, own, args.hidden_may_overflow);
      attend(x);
      uint4* out = ahead(tile_at(args.output, q.tile, SLABS) + 64 * part);
      of_output(team).await_free(tasks.done);
      const Halves<64> raw = product(own, ATTENTION);
      if (q.inside) store_codes(out, raw);
      arrive(of_output(team).filled);
      if (q.inside && args.other) store_pooled(pooled_words(args, q, SLABS) + 256 * part, raw);
      __syncwarp();
    }

    DEVICE void run() {
      if (group + 1 == rota.groups) rota.pass();
      for (; tasks.more(); tasks.advance()) perform();
      if (group == 0) rota.await();
    }
  };

  static DEVICE void run(const ChainArgs& chain) {
    Shared{}.write_zeros();
    UNROLL for (u32 i = 0; i < SIDES * BUFFERS; ++i) if (threadIdx.x == 32 * i) handover(i).open(1, 128 * teams());
    UNROLL for (u32 team = 0; team < MOST_TEAMS; ++team) {
      if (threadIdx.x != 32 * (SIDES * BUFFERS + team)) continue;
      // The table's readers are this block's threads, and the partner's warps.
      of_table(team).open(128 * SIDES, 128 * SIDES + 4 * SIDES);
      of_input(team).open(32, 1);
      of_output(team).open(128 * SIDES, 32);
    }
    publish_shared();
    __syncthreads();
    cluster_barrier();
    await_previous_kernel();

    const u32 warp = uniform(threadIdx.x / 32), first_server = 4 * SIDES * teams();
    if (warp < first_server) {
#pragma unroll 1
      for (u32 i = 0; i < u32(chain.length); ++i) prefetch_next_weights(chain.steps[i].args, blockIdx.x);
      Part{chain}.run();
    } else if (warp < first_server + SIDES) {
      supply(chain, warp - first_server);
    } else if (warp < first_server + SIDES + teams()) {
      announce(chain, warp - first_server - SIDES);
    }
    // Neither thread block ends while the other may still reach into it.
    cluster_barrier();
    clear_if_last(chain);
  }
};
