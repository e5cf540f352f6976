// For `mma.sync`, a narrow block in which two warps share a window, so that each weight that is read serves two tiles.
#pragma once
#include "warp_tiles.cuh"
#include "whole_block.cuh"

// It has the weights of a WholeBlock, its ways in and out, and its CAREFUL loop for weights that can give NaN.
template <Input INPUT>
struct PairBlock {
  static constexpr int C = 32, TILES = 2;
  static constexpr u32 GROUPS = 4, PAIRS = 2 * GROUPS;
  using Block = WholeBlock<C, INPUT, PAIRS>;
  using Place = typename Block::Place;
  using Source = typename Block::Source;
  static constexpr Shape SHAPE = {Block::WEIGHT_BYTES,   Block::Shared::TOTAL, GROUPS,
                                  registers_for(GROUPS), C,                    STARTS_EARLY};

  const Args& args;
  const Block block = {args};
  const typename Block::Shared stage = {};
  // This warp's tiles are the window's quarters `left` and `left + 1`.
  const u32 pair = uniform(threadIdx.x / 64), left = uniform(threadIdx.x / 32 % 2 * 2);
  Windows windows = Windows(args, {0, 1, blockIdx.y, gridDim.y, pair, blockDim.x / 64, pair, left}).pinned();
  const u32 exchange = Block::WEIGHT_BYTES + pair * EXCHANGE_BYTES;
  const u32 deeper_lane = kept(deeper_word_of_lane({0, 0}) + (INPUT == PLAIN || INPUT == ENTRY ? pooled_half() : 0));

  DEVICE void pair_barrier() const { asm volatile("bar.sync %0, 64;" ::"r"(pair + 1) : "memory"); }

  // Of this warp's tile, where its first is at `first`.
  DEVICE Place place(Point first, int tile) const {
    const Point p = {first.x + tile, first.y};
    const u32 own = Block::OVER_LANES ? 8 * (p.y * block.width + p.x) : 32 * (p.y * (block.width / 4) + p.x);
    const u32 deeper_tile = p.y / 2 * block.deeper_tiles_across + p.x / 2;
    const u32 deeper = 128 * Block::DEEPER_SLABS * deeper_tile + p.x % 2 * 32 + p.y % 2 * 16;
    return {own + block.own_lane, deeper + deeper_lane, p.x < block.width / 4 && p.y < args.level.height / 4};
  }

  // Folds slabs into N of a matrix's WIDTH outputs. `first` is the offset of the first of them.
  template <int WIDTH, int N, int SLABS>
  DEVICE void multiply(Halves<N> (&acc)[TILES], const Codes (&a)[SLABS][TILES], u32 first) const {
    const u32 row = stage.address(first) + Operands<WIDTH>::row();
    UNROLL for (int i = 0; i < SLABS; ++i) multiply_slab(acc, a[i], Operands<N>::at(row + 32 * WIDTH * i));
  }

  DEVICE void feed_forward(Halves<C> (&f)[TILES], const Source (&source)[TILES]) const {
    Codes x[1][TILES];
    EACH_TILE(t, TILES) {
      const Halves<32> x_raw = block.unrounded_input(source[t]);
      x[0][t] = INPUT == PLAIN ? source[t].x[0] : quantise(x_raw);
      start_from_skip(f[t], 0, x_raw, stage.at(Block::FFN_SKIP));
    }
    // Half of the hidden channels at a time.
    UNROLL for (int first = 0; first < 128; first += 64) {
      Halves<64> hidden[TILES] = {};
      multiply<128>(hidden, x, 16 * first);
      Codes h[2][TILES];
      activate_tiles(hidden, h, false);
      multiply<32>(f, h, 128 * C + 32 * first);
    }
  }

  // Attention and the projection: turns `f` into `raw`. `then` is called once the keys and values are on their way.
  template <class Then>
  DEVICE void attend(Halves<C> (&f)[TILES], Then then) const {
    Codes rounded[1][TILES], a[1][TILES];
    quantise_tiles(f, rounded);
    Halves<96> z[TILES] = {};
    multiply<96>(z, rounded, Block::QKV);
    // The other warp is done with the previous window's keys and values.
    pair_barrier();
    EACH_TILE(t, TILES) {
      normalise(z[t]);
      scale_query(z[t], stage.at(Block::SCALES)->x);
      a[0][t] = quantise(z[t], 0);
      store_keys(&stage.at(exchange)->x, quantise(z[t], 1), left + t);
      store_values(&stage.at(exchange)->x, quantise_values(z[t]), left + t);
    }
    const uint4* prior = stage.at(Block::PRIORS) + 32 * left + lane();
    Halves<64> e[TILES];
    EACH_TILE(t, TILES) e[t] = gather_prior([&](int i) { return prior[128 * i + 32 * t]; });
    then();
    pair_barrier();
    KeysAndValues::at(stage.address(exchange)).attend(a[0], a[0], e);
    EACH_TILE(t, TILES) start_from_skip(f[t], 0, f[t], stage.at(Block::ATTN_SKIP));
    multiply<C>(f, a, Block::PROJECT);
  }

  DEVICE void over_windows() {
    stage.load_weights(args, Block::WEIGHT_BYTES);
    Source source[TILES];
    const auto fetch = [&] { EACH_TILE(t, TILES) source[t] = block.fetch(place(windows.own().position, t)); };
    fetch();
    stage.await_weights(0);
    while (windows.more()) {
      const Point first = windows.own().position;
      Halves<C> f[TILES];
      feed_forward(f, source);
      windows.advance();
      attend(f, fetch);
      EACH_TILE(t, TILES) if (const Place own = place(first, t); own.inside) block.store(f[t], own);
      __syncwarp();
    }
  }

  static DEVICE void run(const Args& args) {
    if (args.has_zero_skip | args.software_half_step | args.hidden_may_overflow | args.qkv_may_overflow)
      return WholeBlock<C, INPUT, PAIRS, true>{args}.over_windows();
    PairBlock{args}.over_windows();
  }
};
