/* Velatura's C interface. MIT OR Apache-2.0. Generated from crates/velatura-c/src; do not edit.
 *
 * Pointers. Each must be null or point to what its type says. Null is an error, unless a function says what it means.
 * Nothing keeps a pointer after it returns, except where that is said. Text is UTF-8.
 *
 * Structs that start with struct_size will grow at their end. Fill them with their _init function, and then assign.
 *
 * Threads. Any handle may be used from any thread. Calls on one renderer or feature wait for each other, and calls on
 * different ones run side by side. Nothing may use a handle while or after it is freed. Handles may be freed in any
 * order, and freeing null does nothing. */

#ifndef VELATURA_H
#define VELATURA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Which model of a DLL that holds both. By default it is the large one.
#define VELATURA_VARIANT_DEFAULT 0

#define VELATURA_VARIANT_LARGE 1

#define VELATURA_VARIANT_SMALL 2

// Auto is CUDA if a device can be used, then another GPU, then the CPU.
#define VELATURA_BACKEND_AUTO 0

#define VELATURA_BACKEND_CUDA 1

#define VELATURA_BACKEND_WGPU 2

#define VELATURA_BACKEND_CPU 3

// Exact gives the same bytes on every back end. Auto is exact where tensor cores do it.
#define VELATURA_PRECISION_AUTO 0

#define VELATURA_PRECISION_EXACT 1

#define VELATURA_PRECISION_FAST 2

// Samples have the machine's byte order, and integers stand for 0 to 1. Colour needs three or four channels.
#define VELATURA_FORMAT_RGB8 0

#define VELATURA_FORMAT_RGBA8 1

#define VELATURA_FORMAT_BGRA8 2

#define VELATURA_FORMAT_RGB16 3

#define VELATURA_FORMAT_RGBA16 4

#define VELATURA_FORMAT_RGB_F16 5

#define VELATURA_FORMAT_RGBA_F16 6

#define VELATURA_FORMAT_RGB_F32 7

#define VELATURA_FORMAT_RGBA_F32 8

#define VELATURA_FORMAT_R8 9

#define VELATURA_FORMAT_R16 10

#define VELATURA_FORMAT_R_F16 11

#define VELATURA_FORMAT_R_F32 12

#define VELATURA_FORMAT_RG_F16 13

#define VELATURA_FORMAT_RG_F32 14

// One uint32_t with ten bits each of red, green and blue, from the lowest up, and two of alpha; or with blue lowest.
// Vulkan calls them A2B10G10R10 and A2R10G10B10.
#define VELATURA_FORMAT_RGB10_A2 15

#define VELATURA_FORMAT_BGR10_A2 16

// Where an image lies.
#define VELATURA_LOCATION_HOST 0

#define VELATURA_LOCATION_CUDA 1

// Display-encoded from 0 to 1, linear from 0 to 1, or linear with no upper limit.
#define VELATURA_ENCODING_SRGB 0

#define VELATURA_ENCODING_LINEAR 1

#define VELATURA_ENCODING_HDR 2

// Whether colour is multiplied by alpha.
#define VELATURA_ALPHA_STRAIGHT 0

#define VELATURA_ALPHA_PREMULTIPLIED 1

// How a mask meets auto mask. With none, a mask turns auto mask off.
#define VELATURA_MASK_BLEND_NONE 0

#define VELATURA_MASK_BLEND_MEAN 1

#define VELATURA_MASK_BLEND_MIN 2

#define VELATURA_MASK_BLEND_MAX 3

// Hardware noise is the vendor's, and exists on CUDA only.
#define VELATURA_NOISE_PORTABLE 0

#define VELATURA_NOISE_HARDWARE 1

// What a pixel gets that was outside the previous frame: no history, or that of the nearest edge.
#define VELATURA_OFF_SCREEN_REJECT 0

#define VELATURA_OFF_SCREEN_CLAMP 1

// How the edit made at a working scale is enlarged.
#define VELATURA_TRANSFER_GUIDED 0

#define VELATURA_TRANSFER_OKLAB 1

// The planes of a planar frame, in their order: red, green and blue; luma, Cb and Cr; or luma alone.
#define VELATURA_CHANNELS_RGB 0

#define VELATURA_CHANNELS_YCBCR 1

#define VELATURA_CHANNELS_GRAY 2

// The weights of red, green and blue in luma.
#define VELATURA_MATRIX_BT709 0

#define VELATURA_MATRIX_BT601 1

#define VELATURA_MATRIX_BT2020 2

// Where a sample of chroma lies among those of luma, as ITU-T H.273 numbers the places.
#define VELATURA_CHROMA_LEFT 0

#define VELATURA_CHROMA_CENTER 1

#define VELATURA_CHROMA_TOP_LEFT 2

#define VELATURA_CHROMA_TOP 3

#define VELATURA_CHROMA_BOTTOM_LEFT 4

#define VELATURA_CHROMA_BOTTOM 5

// The range of integer samples. By default it is limited for Y'CbCr, and otherwise full.
#define VELATURA_RANGE_DEFAULT 0

#define VELATURA_RANGE_LIMITED 1

#define VELATURA_RANGE_FULL 2

// How planar samples stand for light. PQ and HLG have BT.2020's primaries and need integers; linear needs floats.
#define VELATURA_CURVE_SDR 0

#define VELATURA_CURVE_PQ 1

#define VELATURA_CURVE_HLG 2

#define VELATURA_CURVE_LINEAR 3

// Where planar frames get history: nowhere, from where it lies, by estimated motion, or by each frame's own motion.
#define VELATURA_TRACKING_NONE 0

#define VELATURA_TRACKING_STILL 1

#define VELATURA_TRACKING_ESTIMATE 2

#define VELATURA_TRACKING_GIVEN 3

// The devices of this machine, best first. A back end that has none has one entry that says why.
typedef struct VelaturaDevices VelaturaDevices;

// Finds where each pixel was in the frame before, how sure that is, and whether there was a cut. It runs on the CPU.
typedef struct VelaturaEstimator VelaturaEstimator;

// A renderer that is driven by parameters.
typedef struct VelaturaFeature VelaturaFeature;

// A VkDeviceMemory that holds buffers, as CUDA memory.
typedef struct VelaturaMemory VelaturaMemory;

// A network's weights. Renderers share them, and keep them alive.
typedef struct VelaturaModel VelaturaModel;

// Values by the vendor's keys, such as "DLSSNR.Intensity". They stay until they are set again.
typedef struct VelaturaParameters VelaturaParameters;

// Renders the frames of one video, from planes to planes of the same format.
typedef struct VelaturaPlanarRenderer VelaturaPlanarRenderer;

// Renders frames of one size, and keeps their history.
typedef struct VelaturaRenderer VelaturaRenderer;

// A VkSemaphore, for use on CUDA streams.
typedef struct VelaturaSemaphore VelaturaSemaphore;

// VELATURA_OK or a VELATURA_ERROR_*. After an error, velatura_last_error has its text.
typedef uint32_t VelaturaStatus;

// What a user can turn. Any of it may change between frames, at no cost. Switches are 0 for off.
typedef struct VelaturaControls {
    uint32_t struct_size;
    // When off, the output is the back buffer or the colour, and history is dropped.
    uint32_t enabled;
    // 0, 1 or 2: a network input and a grade.
    uint32_t style;
    // How much the network may change light and colour.
    float tone;
    // How much the network may change detail.
    float structure;
    // Lets the network treat skin apart.
    uint32_t auto_mask;
    // Structure for skin, with auto mask. A negative value follows `structure`.
    float skin;
    // VELATURA_MASK_BLEND_*.
    uint32_t mask_blend;
    // The mix of source (0) and result (1).
    float intensity;
    // At 0 only brightness changes.
    float color_strength;
    uint32_t seed;
    // Adds the frame's index to the seed, or without one the count of frames since history was dropped.
    uint32_t advance_seed;
    // VELATURA_NOISE_*.
    uint32_t noise;
    // VELATURA_OFF_SCREEN_*.
    uint32_t off_screen;
    // The relative change of depth beyond which history is rejected.
    float depth_tolerance;
    // Keeps the result off the interface, by the frame's `ui`, `ui_alpha` and `back_buffer`.
    uint32_t ui_correction;
    // The grade, from here to `vibrance`, in the order applied. All are neutral at 0, but `white` at 1.
    float black;
    float white;
    float temperature;
    float tint;
    float exposure;
    float contrast;
    float zones[5];
    float gamma;
    float saturation;
    float vibrance;
    // Multiplies the graded result in linear light.
    float gain[3];
    // For HDR: the scene value that the network sees as white.
    float paper_white;
    // For HDR: brightens what the network sees, in stops.
    float hdr_exposure;
    // VELATURA_TRANSFER_*.
    uint32_t transfer;
    // The tone of every pass after the first.
    float later_tone;
} VelaturaControls;

// One device. Its texts last as long as its list. This struct will not grow.
typedef struct VelaturaDevice {
    // With `index`, what to put in VelaturaSettings as `backend` and `device`.
    uint32_t backend;
    int32_t index;
    // Whether it offers each precision.
    uint32_t exact;
    uint32_t fast;
    // What it calls itself.
    const char *name;
    // Capability, memory or instruction set, in words.
    const char *details;
    // Why VELATURA_BACKEND_AUTO cannot use it, and what to do; or null if it can.
    const char *problem;
} VelaturaDevice;

// Rows of pixels in the caller's memory, top row first. They need no alignment. This struct will not grow.
typedef struct VelaturaImage {
    // The top left pixel, or null for no image. Only an output is written to.
    void *data;
    uint32_t width;
    uint32_t height;
    // VELATURA_FORMAT_*.
    uint32_t format;
    // VELATURA_LOCATION_*.
    uint32_t location;
    // Bytes from one row to the next, or 0 if rows are packed.
    size_t stride;
} VelaturaImage;

// The inputs of one frame. Only `color` is needed. It and `back_buffer` have the renderer's size; the others may have
// any size, and are read at the nearest texel.
typedef struct VelaturaFrame {
    uint32_t struct_size;
    // VELATURA_ENCODING_*, of `color`, `back_buffer` and the output.
    uint32_t encoding;
    // VELATURA_ALPHA_*, of the same.
    uint32_t alpha;
    // Drops history before this frame, as at a cut.
    uint32_t reset;
    struct VelaturaImage color;
    // Red scales intensity, green tone and blue structure. One channel scales all three.
    struct VelaturaImage mask;
    // Halves or floats, from where a pixel is to where it was, with y down. History needs it, or `still`.
    struct VelaturaImage motion;
    // How far to trust history, from 0 to 1.
    struct VelaturaImage confidence;
    // Linear or reversed depth. History is rejected where it differs from the previous frame's.
    struct VelaturaImage depth;
    // For UI correction: the interface, whose alpha shields it from the result.
    struct VelaturaImage ui;
    // For UI correction: the interface's coverage, in place of the alpha of `ui`.
    struct VelaturaImage ui_alpha;
    // For UI correction: the picture with the interface drawn on it.
    struct VelaturaImage back_buffer;
    // Motion times this is in pixels of the motion image.
    float motion_scale[2];
    // Without a motion image: says that nothing moved, so that history is used where it lies.
    uint32_t still;
    // Whether `index` counts.
    uint32_t has_index;
    // The frame's number. Any but the next one drops history, and an advancing seed follows it.
    uint64_t index;
    // Names where the frames come from. A change drops history.
    uint64_t source;
    // Counts edits to the source. A change drops history.
    uint64_t revision;
} VelaturaFrame;

// What the keyed calls return, in the vendor's numbers. After a failure, velatura_last_error has its text.
typedef uint32_t VelaturaResult;

// What a renderer keeps for life.
typedef struct VelaturaSettings {
    uint32_t struct_size;
    // VELATURA_BACKEND_*.
    uint32_t backend;
    // VELATURA_PRECISION_*.
    uint32_t precision;
    // Which GPU, as `velatura doctor` and CUDA number them, or -1 for the first that can be used.
    int32_t device;
    // Runs the network at this fraction of the output's size, above 0 and up to 1, and enlarges its edit.
    float scale;
    // Runs the network this many times a frame, up to 16.
    uint32_t passes;
    // Enlarges each frame this many times, from 1 to 4, ahead of the network. 0 is taken for 1.
    float upscale;
    // Unless both are 0, enlarges each frame to this size instead. Its sides are 1 to 4 times the frame's.
    uint32_t output_width;
    uint32_t output_height;
} VelaturaSettings;

// What the planes of a video hold, and where its history comes from. The default is 8-bit 4:2:0 with estimated motion.
typedef struct VelaturaPlanarFormat {
    uint32_t struct_size;
    // VELATURA_CHANNELS_*.
    uint32_t channels;
    // Of a sample: 8 to 16 for integers, which are the low bits of a uint16_t past 8; 16 or 32 for floats.
    uint32_t bits;
    // Whether samples are floats. Those must be RGB.
    uint32_t is_float;
    // For Y'CbCr: how many times chroma is halved across and down, up to twice. Its sides are rounded up.
    uint32_t subsampling[2];
    // For Y'CbCr: VELATURA_MATRIX_*.
    uint32_t matrix;
    // For Y'CbCr: VELATURA_CHROMA_*.
    uint32_t chroma_location;
    // VELATURA_RANGE_*.
    uint32_t range;
    // VELATURA_CURVE_*.
    uint32_t curve;
    // Whether a plane of straight alpha follows the colour.
    uint32_t alpha;
    // VELATURA_TRACKING_*.
    uint32_t tracking;
} VelaturaPlanarFormat;

// The inputs of one frame of planes, in host memory. Only `planes` is needed.
typedef struct VelaturaPlanarFrame {
    uint32_t struct_size;
    // Drops history before this frame.
    uint32_t reset;
    // As many as the format has, in its order and then any alpha; the rest are not read. Each has one channel:
    // VELATURA_FORMAT_R8, R16, R_F16 or R_F32.
    struct VelaturaImage planes[4];
    // As in VelaturaFrame.
    struct VelaturaImage mask;
    // With VELATURA_TRACKING_GIVEN: as in VelaturaFrame.
    struct VelaturaImage motion;
    struct VelaturaImage confidence;
    float motion_scale[2];
    // Whether `index` counts.
    uint64_t has_index;
    // The frame's number. Any but the next one drops history, so frames may be asked for in any order.
    uint64_t index;
} VelaturaPlanarFrame;

#define VELATURA_OK 0

// An argument, an image or a control cannot be used. Nothing was changed.
#define VELATURA_ERROR_INPUT 1

// A model could not be loaded.
#define VELATURA_ERROR_MODEL 2

// The frame is past the size limit, or needs more memory than there is.
#define VELATURA_ERROR_TOO_LARGE 3

// The back end, device, precision or kind of noise is not there.
#define VELATURA_ERROR_UNAVAILABLE 4

// The device failed. Free the renderer, and make a new one.
#define VELATURA_ERROR_DEVICE 5

// A fault in the library. Free the handles of the call.
#define VELATURA_ERROR_INTERNAL 6

#define VELATURA_RESULT_SUCCESS 1

#define VELATURA_RESULT_FAIL 3134193664

// A parameter is missing or cannot be used.
#define VELATURA_RESULT_INVALID_PARAMETER 3134193669

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Why the last call that failed on this thread did so: the cause and, where there is one, the cure.
// Never null. It lasts until another call fails on this thread.
const char *velatura_last_error(void);

// The library's version, such as "0.1.0".
const char *velatura_version(void);

// Fills in the defaults. `size` is `sizeof(VelaturaControls)`.
VelaturaStatus velatura_controls_init(struct VelaturaControls *controls, size_t size);

// Gives a CUDA stream to a host that has none. It is the same one each time, and lasts as long as the renderer.
VelaturaStatus velatura_renderer_stream(struct VelaturaRenderer *renderer, void **stream);

// Imports an allocation on the renderer's GPU. `handle` is an opaque file descriptor, or on Windows an opaque NT handle,
// and stays yours to close. `bytes` is the allocation's whole size; `dedicated` says that it was dedicated to a buffer.
VelaturaStatus velatura_memory_import(struct VelaturaRenderer *renderer,
                                      ptrdiff_t handle,
                                      uint64_t bytes,
                                      bool dedicated,
                                      struct VelaturaMemory **memory);

// Its first byte, for an image at VELATURA_LOCATION_CUDA. Null for null.
void *velatura_memory_address(const struct VelaturaMemory *memory);

// Waits for the device's CUDA work first.
void velatura_memory_free(struct VelaturaMemory *memory);

// Imports a timeline semaphore, or a binary one, which ignores values. `handle` is as for memory.
VelaturaStatus velatura_semaphore_import(struct VelaturaRenderer *renderer,
                                         ptrdiff_t handle,
                                         bool timeline,
                                         struct VelaturaSemaphore **semaphore);

// Makes later work on `stream` wait until the semaphore reaches `value`. Submit Vulkan's signal first.
VelaturaStatus velatura_semaphore_wait(const struct VelaturaSemaphore *semaphore, uint64_t value, void *stream);

// Has `stream` set the semaphore to `value`, after the work that it has been given.
VelaturaStatus velatura_semaphore_signal(const struct VelaturaSemaphore *semaphore, uint64_t value, void *stream);

// Waits for the device's CUDA work first.
void velatura_semaphore_free(struct VelaturaSemaphore *semaphore);

// Lists the devices. It loads their drivers and runs their self-tests, which may take a second.
VelaturaStatus velatura_devices_new(struct VelaturaDevices **devices);

// The length of the list, or 0 for null.
size_t velatura_devices_count(const struct VelaturaDevices *devices);

// Stores the device at `place` in the list, counting from 0.
VelaturaStatus velatura_devices_get(const struct VelaturaDevices *devices, size_t place, struct VelaturaDevice *device);

void velatura_devices_free(struct VelaturaDevices *devices);

// Makes an estimator for frames of this size.
VelaturaStatus velatura_estimator_new(uint32_t width, uint32_t height, struct VelaturaEstimator **estimator);

// Moves on to `frame`, whose `color` is in host memory, and sets its `motion`, `motion_scale`, `confidence` and
// `reset`. That is 1 for the first frame and after a cut, and otherwise 0, so set a reset of your own after this call.
// The two images are the estimator's, and last until its next call.
VelaturaStatus velatura_estimator_follow(struct VelaturaEstimator *estimator, struct VelaturaFrame *frame);

void velatura_estimator_free(struct VelaturaEstimator *estimator);

// Needs DLSSNR.Width and DLSSNR.Height. DLSSNR.Hint.Render.Preset chooses the model of a file that holds both.
// `model` is a name as for velatura_model_open, or null. Null `settings` are the defaults.
VelaturaResult velatura_feature_create(const char *model,
                                       const struct VelaturaSettings *settings,
                                       const struct VelaturaParameters *parameters,
                                       struct VelaturaFeature **feature);

// Renders DLSSNR.Color to DLSSNR.Output. Images in CUDA memory are enqueued on `stream`, as by
// velatura_render_on_stream. For images in host memory `stream` is ignored, and the call waits.
VelaturaResult velatura_feature_evaluate(struct VelaturaFeature *feature,
                                         const struct VelaturaParameters *parameters,
                                         void *stream);

VelaturaResult velatura_feature_release(struct VelaturaFeature *feature);

// Fills in the defaults, with no images. `size` is `sizeof(VelaturaFrame)`.
VelaturaStatus velatura_frame_init(struct VelaturaFrame *frame, size_t size);

// Loads a model directory, a container, a DLL (as data), "built-in", "built-in-1", "test-large" or "test-small".
// A null `name` is the model that VELATURA_MODEL names, or else the imported one, or else the built-in one.
VelaturaStatus velatura_model_open(const char *name, uint32_t variant, struct VelaturaModel **model);

// What to call it in messages. The text lasts as long as the model, and is empty for null.
const char *velatura_model_name(const struct VelaturaModel *model);

void velatura_model_free(struct VelaturaModel *model);

VelaturaResult velatura_parameters_allocate(struct VelaturaParameters **parameters);

VelaturaResult velatura_parameters_destroy(struct VelaturaParameters *parameters);

// Any of the three types serves for any number. Keys that do not start with "DLSSNR." are kept, and do nothing.
VelaturaResult velatura_parameters_set_uint(struct VelaturaParameters *parameters, const char *key, uint32_t value);

VelaturaResult velatura_parameters_set_int(struct VelaturaParameters *parameters, const char *key, int32_t value);

VelaturaResult velatura_parameters_set_float(struct VelaturaParameters *parameters, const char *key, float value);

// Keeps a copy of `image`, whose pixels must be there whenever a feature is evaluated. Null, or null data, unsets it.
VelaturaResult velatura_parameters_set_image(struct VelaturaParameters *parameters,
                                             const char *key,
                                             const struct VelaturaImage *image);

// Reads back a number that was set.
VelaturaResult velatura_parameters_get(const struct VelaturaParameters *parameters, const char *key, double *value);

// Fills in the defaults. `size` is `sizeof(VelaturaPlanarFormat)`.
VelaturaStatus velatura_planar_format_init(struct VelaturaPlanarFormat *format, size_t size);

// Fills in the defaults, with no images. `size` is `sizeof(VelaturaPlanarFrame)`.
VelaturaStatus velatura_planar_frame_init(struct VelaturaPlanarFrame *frame, size_t size);

// Chooses a device and sets memory aside. Null `settings` and a null `format` are the defaults.
VelaturaStatus velatura_planar_renderer_new(const struct VelaturaModel *model,
                                            uint32_t width,
                                            uint32_t height,
                                            const struct VelaturaSettings *settings,
                                            const struct VelaturaPlanarFormat *format,
                                            struct VelaturaPlanarRenderer **renderer);

// As velatura_renderer_describe.
const char *velatura_planar_renderer_describe(const struct VelaturaPlanarRenderer *renderer);

// Stores the size of a result: that of a frame, unless the settings upscale.
VelaturaStatus velatura_planar_renderer_output_size(const struct VelaturaPlanarRenderer *renderer,
                                                    uint32_t *width,
                                                    uint32_t *height);

// Renders a frame, and waits for it. Null `controls` are the defaults. `output` points to as many planes as the format
// has, of the result's sizes. They may be the frame's own, but must not overlap each other.
VelaturaStatus velatura_render_planar(struct VelaturaPlanarRenderer *renderer,
                                      const struct VelaturaPlanarFrame *frame,
                                      const struct VelaturaControls *controls,
                                      const struct VelaturaImage *output);

void velatura_planar_renderer_free(struct VelaturaPlanarRenderer *renderer);

// Fills in the defaults. `size` is `sizeof(VelaturaSettings)`.
VelaturaStatus velatura_settings_init(struct VelaturaSettings *settings, size_t size);

// Chooses a device and sets memory aside. Null `settings` are the defaults.
VelaturaStatus velatura_renderer_new(const struct VelaturaModel *model,
                                     uint32_t width,
                                     uint32_t height,
                                     const struct VelaturaSettings *settings,
                                     struct VelaturaRenderer **renderer);

// The VELATURA_BACKEND_* in use. It is VELATURA_BACKEND_AUTO only for null.
uint32_t velatura_renderer_backend(const struct VelaturaRenderer *renderer);

// For people: the back end, device and precision, and then a line for each that was passed over.
// The text lasts as long as the renderer, and is empty for null.
const char *velatura_renderer_describe(const struct VelaturaRenderer *renderer);

// Stores the size of the output: that of a frame, unless the settings upscale.
VelaturaStatus velatura_renderer_output_size(const struct VelaturaRenderer *renderer,
                                             uint32_t *width,
                                             uint32_t *height);

// Changes the size of a frame, and drops history. The same size changes nothing. The settings still hold.
VelaturaStatus velatura_renderer_resize(struct VelaturaRenderer *renderer, uint32_t width, uint32_t height);

void velatura_renderer_free(struct VelaturaRenderer *renderer);

// Renders a frame in host memory, and waits for it. Null `controls` are the defaults.
// `output` has the renderer's output size and any format of three or four channels. It may overlap an input.
VelaturaStatus velatura_render(struct VelaturaRenderer *renderer,
                               const struct VelaturaFrame *frame,
                               const struct VelaturaControls *controls,
                               const struct VelaturaImage *output);

// Enqueues a frame in CUDA memory on `stream`, and returns without waiting. The pixels are used until it is done.
// `stream` is a cudaStream_t or CUstream of the device's primary context. Null is the legacy default stream.
VelaturaStatus velatura_render_on_stream(struct VelaturaRenderer *renderer,
                                         const struct VelaturaFrame *frame,
                                         const struct VelaturaControls *controls,
                                         const struct VelaturaImage *output,
                                         void *stream);

// Starts a frame in host memory, whose output will have `format`. Its images are free again when this returns.
// Up to three may be in flight, and on a GPU their copies overlap each other's network.
VelaturaStatus velatura_submit(struct VelaturaRenderer *renderer,
                               const struct VelaturaFrame *frame,
                               const struct VelaturaControls *controls,
                               uint32_t format);

// Waits for the oldest submitted frame, and writes it to `output`.
VelaturaStatus velatura_finish(struct VelaturaRenderer *renderer, const struct VelaturaImage *output);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* VELATURA_H */
