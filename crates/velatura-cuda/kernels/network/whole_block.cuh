// A whole narrow or expert block in one kernel: a warpgroup takes a window from its input to its output, in place.
#pragma once
#include "attention.cuh"
#include "half_step.cuh"
#include "operands.cuh"

// Where a block's input comes from. The last three are for narrow blocks, whose skip then takes unrounded halves.
enum Input {
  PLAIN,
  // The lanes and the adapter.
  ENTRY,
  // The lateral and `narrow` of the deeper tensor.
  MERGE,
  // The lateral and the scaled deeper tensor. This block ends in the head.
  SURFACE,
};

// Fills `slabs` one by one. Four turns stay a loop, or the compiler puts off their rounding and runs out of registers.
template <int COUNT, class Make>
DEVICE void each_slab(Codes (&slabs)[COUNT], Make make) {
  constexpr int TURNS_UNROLLED = COUNT > 2 ? 1 : COUNT;
  UNROLL for (Codes& slab : slabs) slab = {};
#pragma unroll TURNS_UNROLLED
  for (int i = 0; i < COUNT; ++i) {
    const Codes made = make(i);
    UNROLL for (int j = 0; j < COUNT; ++j) slabs[j] = j + 1 < COUNT ? slabs[j + 1] : made;
  }
}

// Most weights rule out NaN, and leave the half step to the tensor cores. Others take the CAREFUL copy of the loop.
template <int C, Input INPUT, u32 GROUPS, bool CAREFUL = false>
struct WholeBlock {
  static constexpr int HEADS = C / 32;
  static constexpr u32 EXPERT_BYTES = 128 * (C + 32), VECTOR_BYTES = 2 * C;

  // The packed weights, in order.
  static constexpr u32 MERGE_MATRIX = HEADS * EXPERT_BYTES;
  static constexpr u32 QKV = MERGE_MATRIX + (C > 32 ? C * C : 0);
  static constexpr u32 PROJECT = QKV + 3 * C * C;
  static constexpr u32 FFN_SKIP = PROJECT + C * C;
  static constexpr u32 ATTN_SKIP = FFN_SKIP + VECTOR_BYTES;
  static constexpr u32 SCALES = ATTN_SKIP + VECTOR_BYTES;
  // The adapter, `narrow` or the head, then the vectors of a merge.
  static constexpr u32 END_MATRIX = SCALES + 128;
  static constexpr u32 LATERAL_SCALE = END_MATRIX + (INPUT == PLAIN ? 0 : INPUT == ENTRY ? 4096 : 2048);
  static constexpr u32 DEEP_SCALE = LATERAL_SCALE + VECTOR_BYTES;
  static constexpr u32 PRIORS = LATERAL_SCALE + (INPUT == MERGE || INPUT == SURFACE ? 2 * VECTOR_BYTES : 0);
  static constexpr u32 WEIGHT_BYTES = PRIORS + HEADS * PRIOR_BYTES;
  // Experts that arrive in pieces of their own.
  static constexpr int EARLY = C > 32 ? HEADS : 0;

  // Two warpgroups cannot hide each other's scalar work, but have the registers to begin each large product early.
  static constexpr bool AHEAD = GROUPS == 2 && !CAREFUL;
  // The scale of an only head stays in a uniform register.
  static constexpr bool KEEPS_SCALE = WGMMA && HEADS == 1;

  using Shared = Stage<WEIGHT_BYTES + GROUPS * EXCHANGE_BYTES>;
  static constexpr Shape SHAPE = {WEIGHT_BYTES, Shared::TOTAL, GROUPS, registers_for(GROUPS), C, STARTS_EARLY};

  // What a window reads from memory.
  struct Source {
    Codes x[HEADS];
    u32 deep[INPUT == MERGE ? 4 : 2];
  };

  // Depth 0 lies over the lanes, so its tokens keep their pixels' places.
  static constexpr bool OVER_LANES = INPUT == ENTRY || INPUT == SURFACE;
  // The slabs of the deeper tensor, which a block either reads or pools into.
  static constexpr u32 DEEPER_SLABS = INPUT == MERGE ? 2 : HEADS;

  // Where this thread's share of a window is: in units of 16 bytes, and in words of the deeper tensor.
  struct Place {
    u32 own, deeper;
    bool inside;
  };

  const Args& args;
  Shared stage;
  const Exchange exchange = {stage, WEIGHT_BYTES, warpgroup()};
  Windows windows = Windows(args, Share::of_launch()).pinned();
  // A place is the sum of a quarter's part, which is uniform, and a lane's.
  const u32 own_lane =
      kept(OVER_LANES ? 2 * (first_slot() / 4 * args.level.width + first_slot() % 4) + lane() % 4 : lane());
  const u32 deeper_lane =
      kept(deeper_word_of_lane(windows.own().position) + (INPUT == PLAIN || INPUT == ENTRY ? pooled_half() : 0));
  const u32 deeper_tiles_across = uniform(args.other_level.width / 4), width = uniform(args.level.width);
  // With KEEPS_SCALE.
  u32 only_scale;

  DEVICE bool in_software() const { return CAREFUL && args.software_half_step; }

  DEVICE Place place() const {
    const Quarter q = windows.own();
    const u32 own = OVER_LANES ? 8 * (q.position.y * width + q.position.x) : 32 * HEADS * q.tile;
    const u32 deeper = 128 * DEEPER_SLABS * (q.position.y / 2 * deeper_tiles_across + q.position.x / 2);
    return {own + own_lane, deeper + deeper_lane, q.inside};
  }

  DEVICE Source fetch(const Place& at) const {
    Source s = {};
    if (!at.inside) return s;
    if (INPUT == ENTRY) {
      const u32* lanes = reinterpret_cast<const u32*>(args.input + (at.own & ~3)) + lane() % 4;
      s.x[0] = {__ldcg(lanes), __ldcg(lanes + 8), __ldcg(lanes + 4), __ldcg(lanes + 12)};
    } else {
      load_slabs(s.x, args.input + at.own);
    }
    // A merge with dead depths has no deeper tensor.
    if (INPUT == SURFACE || (INPUT == MERGE && args.other)) {
      const u32* deep = args.other + at.deeper;
      UNROLL for (int i = 0; i < 2 * DEEPER_SLABS; ++i) s.deep[i] = __ldcg(deep + i / 2 * 128 + i % 2 * 2);
    }
    return s;
  }

  // A narrow block's input, before it is rounded to codes.
  DEVICE Halves<32> unrounded_input(const Source& s) const {
    const u32 *x = s.x[0].r, *d = s.deep;
    if constexpr (INPUT == PLAIN) return widen(s.x[0]);
    if constexpr (INPUT == ENTRY)
      return multiply_halves<32>(Halves<16>{x[0], x[1], x[2], x[3]}, stage.at(END_MATRIX), in_software());
    Halves<32> deep;
    if constexpr (INPUT == MERGE) {
      Codes out[2] = {{d[0], d[0], d[1], d[1]}, {d[2], d[2], d[3], d[3]}};
      stage.template multiply<2>(deep, out, END_MATRIX);
    } else {
      start_from_skip(deep, 0, widen({d[0], d[0], d[1], d[1]}), stage.at(DEEP_SCALE));
    }
    return merge_lateral(s.x[0], Factors(stage.at(LATERAL_SCALE), 0), deep.r);
  }

  DEVICE void experts(Codes (&m)[HEADS], Codes* x) const {
    each_slab(m, [&](int i) {
      Halves<32> acc;
      expert<HEADS>(stage.from(i * EXPERT_BYTES), acc, x, FROM_ZERO, CAREFUL && args.hidden_may_overflow);
      stage.await_weights(i + 1);
      return quantise(acc);
    });
  }

  DEVICE void experts_ahead(Codes (&m)[HEADS], Codes* x) const {
    Halves<128> hidden[2];
    stage.template multiply<HEADS>(hidden[0], x, 0);
    UNROLL for (int i = 0; i < HEADS; ++i) {
      Halves<128>& next = hidden[(i + 1) % 2];
      stage.await_weights(i + 1);
      if (i + 1 < HEADS) stage.template begin<HEADS>(next, x, (i + 1) * EXPERT_BYTES, FROM_ZERO);
      Codes h[4];
      activate(hidden[i % 2], h, false);
      Halves<32> acc;
      stage.template begin<4>(acc, h, i * EXPERT_BYTES + 128 * C, FROM_ZERO);
      stage.finish(acc, next);
      m[i] = quantise(acc);
    }
  }

  DEVICE Halves<C> feed_forward(Source& s) const {
    Halves<C> f;
    if constexpr (C == 32) {
      const Halves<32> x_raw = unrounded_input(s);
      if (INPUT != PLAIN) s.x[0] = quantise(x_raw);
      start_from_skip(f, 0, x_raw, stage.at(FFN_SKIP));
      expert<1>(stage, f, s.x, FROM_ACCUMULATOR, CAREFUL && args.hidden_may_overflow);
    } else {
      Codes m[HEADS];
      if constexpr (AHEAD) experts_ahead(m, s.x);
      else experts(m, s.x);
      start_from_skip(f, s.x, stage.at(FFN_SKIP));
      stage.template multiply<HEADS>(f, m, MERGE_MATRIX, FROM_ACCUMULATOR);
    }
    return f;
  }

  template <class Then = Nothing>
  DEVICE Codes attend_head(Halves<96>& z, int head, Then then = {}) const {
    const u32 scale = KEEPS_SCALE ? only_scale : reinterpret_cast<const u32*>(stage.at(SCALES))[head];
    return attend_window<CAREFUL>(stage, exchange, z, scale, stage.at(PRIORS + head * PRIOR_BYTES), then);
  }

  template <class Then>
  DEVICE void heads(Codes (&a)[HEADS], Codes* x, Then then) const {
    each_slab(a, [&](int head) {
      Halves<96> z;
      stage.template multiply<HEADS>(z, x, QKV + head * 96 * C);
      return attend_head(z, head, [&] {
        if (head == HEADS - 1) then();
      });
    });
  }

  DEVICE void heads_ahead(Codes (&a)[HEADS], Codes* x) const {
    Halves<96> z[2];
    stage.template multiply<HEADS>(z[0], x, QKV);
    UNROLL for (int head = 0; head < HEADS; ++head) {
      Halves<96>& next = z[(head + 1) % 2];
      if (head + 1 < HEADS) stage.template begin<HEADS>(next, x, QKV + (head + 1) * 96 * C, FROM_ZERO);
      a[head] = attend_head(z[head % 2], head);
      settle(next);
    }
  }

  // Attention and the projection: turns `f` into `raw`. `then` is called within the last head.
  template <class Then>
  DEVICE void attend(Halves<C>& f, Then then) const {
    Codes rounded[HEADS], a[HEADS];
    quantise_all(f, rounded);
    if (INPUT != PLAIN && CAREFUL && args.has_zero_skip) rounded[0] = without_nans(rounded[0]);
    if constexpr (AHEAD) heads_ahead(a, rounded);
    else heads(a, rounded, then);
    if constexpr (C == 32) start_from_skip(f, 0, f, stage.at(ATTN_SKIP));
    else start_from_skip(f, rounded, stage.at(ATTN_SKIP));
    stage.template multiply<HEADS>(f, a, PROJECT, FROM_ACCUMULATOR);
  }

  DEVICE void store_head(const Halves<C>& raw, const Place& at) const {
    // Twins save the exact step a third of its work.
    constexpr bool TWINS = ROUTE == ROUTE_WGMMA_EXACT;
    const Halves<8> head = multiply_halves<8, TWINS>(raw, stage.at(END_MATRIX), in_software());
    const u32 first = add2(head.r[0], 0), second = add2(head.r[1], 0);
    if (TWINS) {
      auto* out = reinterpret_cast<unsigned short*>(args.extra) + (2 * at.own - lane() % 4);
      out[0] = first, out[4] = second;
    } else if (lane() % 4 < 2) {
      u32* out = args.extra + at.own;
      out[0] = first, out[2] = second;
    }
  }

  DEVICE void store(Halves<C>& raw, const Place& at) const {
    if constexpr (INPUT == SURFACE) {
      store_head(raw, at);
    } else {
      if (INPUT == ENTRY || (INPUT == PLAIN && args.other)) store_pooled(args.other + at.deeper, raw);
      store_codes(args.output + at.own, raw, C == 32 && CAREFUL && args.has_zero_skip);
    }
  }

  static DEVICE void run(const Args& args) {
    if (args.has_zero_skip | args.software_half_step | args.hidden_may_overflow | args.qkv_may_overflow)
      return WholeBlock<C, INPUT, GROUPS, true>{args}.over_windows();
    WholeBlock{args}.over_windows();
  }

  DEVICE void over_windows() {
    stage.template load_weights<EARLY>(args, WEIGHT_BYTES, EXPERT_BYTES);
    Place next = place();
    Source source = fetch(next);
    stage.await_weights(0);
    if (KEEPS_SCALE) only_scale = uniform(stage.at(SCALES)->x);
    while (windows.more()) {
      const Place own = next;
      Halves<C> f = feed_forward(source);
      windows.advance();
      // The next window's input is fetched as early as there are registers for it.
      attend(f, [&] {
        if (C < 128) source = fetch(next = place());
      });
      if (C == 128) source = fetch(next = place());
      if (own.inside) store(f, own);
      // Tells the compiler that the lanes are together again, so that the walk stays in uniform registers.
      __syncwarp();
    }
    stage.await_weights(EARLY);
  }
};
