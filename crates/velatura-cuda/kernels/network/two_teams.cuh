// A part of one of a cluster's two teams. Each team has one table, and the other team hides its waits.
#pragma once
#include "team.cuh"

struct TwoTeams : Teams<2, 0>::Part {
  using Team = Teams<2, 0>;
  using Shared = Team::Shared;
  static constexpr int SLABS = Team::SLABS, PARTS = Team::PARTS;

  // A part's two slabs of the table also serve for its keys and values.
  static_assert(2 * Team::SLAB_BYTES == EXCHANGE_BYTES);
  const Exchange exchange = {Shared{}, place - group * EXCHANGE_BYTES, group};

  // Its readers are this block's threads, and the partner's warps.
  static DEVICE void open_table(u32 table) { Team::of_table(table).open(128 * Team::SIDES, (128 + 4) * Team::SIDES); }

  // A use of the table: await_table, `send` and `put` for both slabs, have_given, take, leave_table.
  DEVICE void await_table() const {
    Team::of_table(team).await_free(table_uses);
    acquire_from_partner();
  }
  DEVICE void send(const Codes& c, u32 slab) const {
    send_to_partner(own_row + slab * Team::SLAB_BYTES, c, Team::of_table(team).filled);
  }
  DEVICE void have_given() const {
    // Each warp expects as much as its counterpart sends.
    if (elected()) expect_bytes(Team::of_table(team).filled, 2 * Team::SLAB_BYTES / 4);
    arrive(Team::of_table(team).filled);
  }
  DEVICE void await_given() {
    Team::of_table(team).await_filled(table_uses++);
    acquire_from_partner();
  }
  DEVICE void leave_table() const {
    arrive(Team::of_table(team).emptied());
    __syncwarp();
    if (elected()) arrive_at_partner(Team::of_table(team).emptied());
  }

  // The partner says that it has left the last use too, and that must not reach a thread block that has ended.
  DEVICE void await_partner() const { Team::of_table(team).await_free(table_uses); }

  // The merge or the projection, of what the parts have given.
  DEVICE Halves<64> product(const Codes (&skip)[2], Team::Round round) {
    have_given();
    const Shared weights = await_buffer(Team::PRODUCT, round);
    Halves<64> acc;
    start_from_skip(acc, skip, weights.at(64 * Team::C));
    await_given();
    Codes all[SLABS];
    UNROLL for (int slab = 0; slab < SLABS; ++slab) all[slab] = given(team, slab % PARTS, slab / PARTS);
    begin_in_turn(weights, acc, all, FROM_ACCUMULATOR);
    leave_table();
    weights.finish(acc);
    leave_buffer(Team::PRODUCT);
    return acc;
  }

  // Gives this part's experts.
  DEVICE void experts(Codes (&x)[SLABS], bool may_overflow) const {
#pragma unroll 1
    for (u32 i = 0; i < 2; ++i) {
      const Shared expert = await_buffer(i, Team::FEED_FORWARD);
      Halves<128> hidden;
      begin_in_turn(expert, hidden, x, FROM_ZERO);
      await_table();
      expert.finish(hidden);
      Codes h[4];
      activate(hidden, h, may_overflow);
      Halves<32> m;
      expert.multiply<4>(m, h, 128 * Team::C);
      const Codes made = quantise(m);
      send(made, i), put(made, i * Team::SLAB_BYTES);
      leave_buffer(i);
    }
  }

  // Gives this part's slabs of a tile, and takes all.
  DEVICE void trade(const Codes (&own)[2], Codes (&all)[SLABS]) {
    await_table();
    UNROLL for (int i = 0; i < 2; ++i) send(own[i], i), put(own[i], i * Team::SLAB_BYTES);
    have_given();
    await_given();
    UNROLL for (int slab = 0; slab < SLABS; ++slab) all[slab] = given(team, slab / 2, slab % 2);
    leave_table();
  }

  // Gives this part's heads.
  DEVICE void heads(Codes (&x)[SLABS]) const {
    Codes made[2] = {};
#pragma unroll 1
    for (u32 i = 0; i < 2; ++i) {
      const Shared head = await_buffer(i, Team::ATTENTION);
      Halves<96> z;
      begin_in_turn(head, z, x, FROM_ZERO);
      head.finish(z);
      if (i == 0) await_table();
      made[0] = made[1];
      const u32 scale = head.at(Team::Head::SCALE)->x;
      made[1] = attend_window(Shared{}, exchange, z, scale, head.at(Team::Head::PRIOR), [&] { leave_buffer(i); });
      send(made[1], i);
    }
    // Every warp is done with the keys and values.
    warpgroup_barrier(group);
    UNROLL for (int i = 0; i < 2; ++i) put(made[i], i * Team::SLAB_BYTES);
  }
};
