// One kernel for each pass around a frame of video. src/frame/video/launches.rs launches blocks of 32 by 8 threads.

#include <climits>

#include "motion_args.cuh"

#define KERNEL(name, Args) extern "C" __global__ void __launch_bounds__(256) name(const __grid_constant__ Args args)

// A thread for each item.
template <class Extent, class F> DEVICE void each_item(const Extent& extent, F work) {
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  if (x < extent.width && y < extent.height) work(x, y, y * extent.width + x);
}

// A warp for each block. The eight of a thread block are neighbours in a row, whose windows overlap.
template <class F> DEVICE void each_block(const Grid<BlockMotion>& out, F find) {
  int x = blockIdx.x * 8 + threadIdx.y, y = blockIdx.y;
  if (x >= out.width) return;
  BlockMotion block = find(x, y);
  if (threadIdx.x == 0) out.items[y * out.width + x] = block;
}

KERNEL(unpack, Yuv) {
  each_item(args.planes[0], [&](int x, int y, int at) {
    Rgb found = codes(args, x, y), color = rgb(args, found);
    float alpha = args.planes[3].width ? args.at(args.planes[3], x, y) / args.opaque() : 1.0f;
    args.color[at] = make_float4(color.r, color.g, color.b, alpha);
    if (args.guide) args.guide[at] = guide(args, found);
  });
}

KERNEL(edit, Yuv) {
  each_item(args.planes[0], [&](int, int, int at) {
    float4 result = args.result[at];
    Rgb change = centred_codes(args, result);
    if (args.color) change = change - centred_codes(args, args.color[at]);
    args.result[at] = make_float4(change.r, change.g, change.b, result.w);
  });
}

KERNEL(pack, Yuv) {
  each_item(args.planes[0], [&](int x, int y, int at) {
    put_edited<0>(args, x, y, args.result[at].x);
    const Plane& alpha = args.planes[3];
    if (alpha.width == 0) return;
    args.put(alpha, x, y, args.frame ? args.code(alpha, x, y) : u32(sat(args.result[at].w) * args.opaque() + 0.5f));
  });
  each_item(args.planes[1], [&](int x, int y, int) {
    Rgb change = mean_edit(args, args.planes[1], x, y);
    put_edited<1>(args, x, y, change.g);
    put_edited<2>(args, x, y, change.b);
  });
}

KERNEL(halve, MotionArgs) {
  each_item(args.coarser, [&](int x, int y, int at) { args.coarser.items[at] = halved(args.pair.now, x, y); });
}

// From the level above into `blocks`, or from `blocks` into `whole`.
KERNEL(search, MotionArgs) {
  each_block(args.seeds.coarser ? args.blocks : args.whole, [&](int x, int y) { return searched(args.pair, args.seeds, x, y); });
}

KERNEL(refine, MotionArgs) {
  each_block(args.blocks, [&](int x, int y) { return refined(args.pair, args.seeds, args.whole.at(x, y), x, y); });
}

KERNEL(flow, MotionArgs) {
  each_item(args.misses, [&](int x, int y, int at) {
    Vector vector = pixel_vector(args.pair, args.blocks, x, y);
    args.vectors[at] = make_float2(float(vector.x) / FINE, float(vector.y) / FINE);
    args.misses.items[at] = miss(args.pair, x, y, vector);
  });
}

KERNEL(tally, MotionArgs) {
  each_item(args.blocks, [&](int x, int y, int) { count_block(args.misses, args.blocks, args.counts, x, y); });
}

// It leaves the counts at zero for the next frame.
KERNEL(judge, MotionArgs) {
  if (threadIdx.x || threadIdx.y) return;
  *args.verdict = judged(args.counts, args.blocks.width * args.blocks.height);
  for (int bin = 0; bin < 2 * BINS; bin++) args.counts[bin] = 0;
}

KERNEL(confidence, MotionArgs) {
  each_item(args.misses, [&](int x, int y, int at) { args.confidence[at] = pixel_confidence(args.misses, *args.verdict, x, y); });
}
