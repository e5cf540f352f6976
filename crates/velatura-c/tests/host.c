// The C interface on the CPU: what callers get wrong, struct versions, threads, and the keyed calls.
#include "check.h"
#include <math.h>
#include <pthread.h>

// Any will do: this is standard error's.
#ifdef _WIN32
#include <io.h>
#define OPEN_HANDLE _get_osfhandle(2)
#else
#define OPEN_HANDLE 2
#endif

enum { W = 24, H = 16, BYTES = W * H * 4, INPUT = VELATURA_ERROR_INPUT };
#define INVALID VELATURA_RESULT_INVALID_PARAMETER

static uint8_t source[BYTES], plain[BYTES], result[BYTES];
static VelaturaRenderer *renderer;
static VelaturaSettings cpu;

static VelaturaImage rgba(void *data) { return host_image(data, W, H, VELATURA_FORMAT_RGBA8); }

static void bad_handles(VelaturaModel *model) {
    VelaturaModel *no_model = model;
    FAILS(velatura_model_open("nowhere", 0, &no_model), VELATURA_ERROR_MODEL, "nowhere: no such model");
    CHECK(no_model == NULL);
    FAILS(velatura_model_open("\xff", 0, &no_model), INPUT, "not UTF-8");
    FAILS(velatura_model_open(NULL, 9, &no_model), INPUT, "variant is 9");
    FAILS(velatura_model_open(NULL, 0, NULL), INPUT, "is null");
    VelaturaRenderer *none;
    FAILS(velatura_renderer_new(NULL, W, H, &cpu, &none), INPUT, "the model is null");
    FAILS(velatura_renderer_new(model, 30000, 30000, &cpu, &none), VELATURA_ERROR_TOO_LARGE, "30000");
    CHECK(velatura_renderer_new(model, 0, H, &cpu, &none) == INPUT);
    velatura_renderer_free(NULL);
    void *stream;
    VelaturaMemory *memory;
    VelaturaSemaphore *semaphore;
    FAILS(velatura_renderer_stream(renderer, &stream), VELATURA_ERROR_UNAVAILABLE, "CUDA");
    FAILS(velatura_memory_import(renderer, OPEN_HANDLE, 64, false, &memory), VELATURA_ERROR_UNAVAILABLE, "CUDA");
    FAILS(velatura_semaphore_import(renderer, -1, true, &semaphore), INPUT, "not an open handle");
}

static void bad_frames(void) {
    VelaturaFrame frame = frame_of(rgba(source));
    VelaturaImage out = rgba(result), bad = out;
    FAILS(velatura_render(NULL, &frame, NULL, &out), INPUT, "the renderer is null");
    FAILS(velatura_render(renderer, NULL, NULL, &out), INPUT, "no color");
    FAILS(velatura_render(renderer, &frame, NULL, NULL), INPUT, "the output is null");
    FAILS(velatura_render_on_stream(renderer, &frame, NULL, &out, NULL), INPUT, "host memory");
    FAILS(velatura_finish(renderer, &out), INPUT, "no frame is in flight");
    bad.data = NULL;
    FAILS(velatura_render(renderer, &frame, NULL, &bad), INPUT, "address is null");
    bad = out, bad.format = 99;
    FAILS(velatura_render(renderer, &frame, NULL, &bad), INPUT, "format is 99");
    bad = out, bad.location = VELATURA_LOCATION_CUDA;
    FAILS(velatura_render(renderer, &frame, NULL, &bad), INPUT, "CUDA memory");
    bad = out, bad.stride = (size_t)-(4 * W);
    FAILS(velatura_render(renderer, &frame, NULL, &bad), INPUT, "end of memory");
    frame.mask = out, frame.mask.stride = W;
    FAILS(velatura_render(renderer, &frame, NULL, &out), INPUT, "mask: a 24x16 Rgba8 image needs a row stride");
    frame.mask.data = NULL;
    VelaturaControls controls = vendors_controls(VELATURA_NOISE_HARDWARE);
    FAILS(velatura_render(renderer, &frame, &controls, &out), VELATURA_ERROR_UNAVAILABLE, "hardware noise");
    controls.gain[2] = NAN;
    FAILS(velatura_render(renderer, &frame, &controls, &out), INPUT, "gain is NaN");
}

static void upscaling(VelaturaModel *model) {
    static uint8_t grey[BYTES], large[4 * BYTES];
    memset(grey, 90, BYTES);
    VelaturaFrame frame = frame_of(rgba(grey));
    VelaturaImage small = rgba(result), out = host_image(large, 2 * W, 2 * H, VELATURA_FORMAT_RGBA8);
    VelaturaControls controls;
    OK(velatura_controls_init(&controls, sizeof controls));
    controls.intensity = 0;
    VelaturaSettings settings = cpu;
    VelaturaRenderer *doubling;
    uint32_t width, height;

    settings.upscale = 2;
    OK(velatura_renderer_new(model, W, H, &settings, &doubling));
    OK(velatura_renderer_output_size(doubling, &width, &height));
    CHECK(width == 2 * W && height == 2 * H);
    FAILS(velatura_renderer_output_size(doubling, &width, NULL), INPUT, "is null");
    FAILS(velatura_render(doubling, &frame, &controls, &small), INPUT, "this frame is 48x32");
    OK(velatura_render(doubling, &frame, &controls, &out));
    for (int i = 0; i < 4 * BYTES; i++) CHECK(large[i] == 90);
    velatura_renderer_free(doubling);

    settings.output_width = 30, settings.output_height = 20;
    FAILS(velatura_renderer_new(model, W, H, &settings, &doubling), INPUT, "give one of them");
    settings.upscale = 0;
    FAILS(velatura_renderer_new(model, 31, H, &settings, &doubling), INPUT, "cannot become 30x20");
    // The first release's struct ends before these fields, so the second time they are not read.
    for (int is_old = 0; is_old < 2; is_old++) {
        if (is_old) settings.struct_size = 24;
        OK(velatura_renderer_new(model, W, H, &settings, &doubling));
        OK(velatura_renderer_output_size(doubling, &width, &height));
        CHECK(is_old ? width == W && height == H : width == 30 && height == 20);
        velatura_renderer_free(doubling);
    }
}

static void struct_versions(void) {
    // These are the first release's sizes. A struct that has grown must still take them.
    VelaturaSettings settings;
    VelaturaFrame frame;
    struct {
        VelaturaControls known;
        uint32_t newer;
    } both = {.newer = 7};
    OK(velatura_settings_init(&settings, 24));
    OK(velatura_controls_init(&both.known, 148));
    OK(velatura_frame_init(&frame, 56 + 8 * sizeof(VelaturaImage)));
    FAILS(velatura_frame_init(&frame, sizeof &frame), INPUT, "not the size of a VelaturaFrame");

    frame.color = rgba(source);
    VelaturaImage out = rgba(result);
    OK(velatura_controls_init(&both.known, sizeof both));
    OK(velatura_render(renderer, &frame, &both.known, &out));
    CHECK(memcmp(result, plain, BYTES) == 0);
    both.newer = 1;
    FAILS(velatura_render(renderer, &frame, &both.known, &out), INPUT, "install a newer one");
    memset(&both, 0, sizeof both);
    FAILS(velatura_render(renderer, &frame, &both.known, &out), INPUT, "_init");
}

// A new thread has no error text. It renders in place, with padded rows.
static void *in_place(void *unused) {
    CHECK(*velatura_last_error() == 0);
    uint8_t padded[H][4 * W + 5];
    memset(padded, 9, sizeof padded);
    for (int y = 0; y < H; y++) memcpy(padded[y], source + 4 * W * y, 4 * W);
    VelaturaFrame frame = frame_of(rgba(padded));
    frame.color.stride = sizeof padded[0];
    OK(velatura_render(renderer, &frame, NULL, &frame.color));
    for (int y = 0; y < H; y++) CHECK(memcmp(padded[y], plain + 4 * W * y, 4 * W) == 0 && padded[y][4 * W] == 9);
    return unused;
}

static void threads_and_frames_in_flight(void) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) CHECK(pthread_create(&threads[i], NULL, in_place, NULL) == 0);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    VelaturaFrame frame = frame_of(rgba(source));
    VelaturaImage out = host_image(result, W, H, VELATURA_FORMAT_BGRA8);
    OK(velatura_submit(renderer, &frame, NULL, VELATURA_FORMAT_BGRA8));
    FAILS(velatura_renderer_resize(renderer, 8, 8), INPUT, "in flight");
    OK(velatura_finish(renderer, &out));
    for (int i = 0; i < BYTES; i += 4) CHECK(result[i] == plain[i + 2] && result[i + 3] == source[i + 3]);
}

static VelaturaFeature *keyed_refusals(VelaturaParameters *keys) {
    VelaturaFeature *feature;
    VelaturaImage color = rgba(source);
    FAILS(velatura_feature_create("built-in-1", &cpu, keys, &feature), INVALID, "DLSSNR.Width is not set");
    FAILS(velatura_parameters_set_float(keys, "DLSSNR.Intensty", 1), INVALID, "spelling");
    FAILS(velatura_parameters_set_uint(keys, "DLSSNR.Color", 1), INVALID, "takes an image");
    SUCCEEDS(velatura_parameters_set_uint(keys, "CreationNodeMask", 1));
    SUCCEEDS(velatura_parameters_set_uint(keys, "DLSSNR.Width", 64));
    SUCCEEDS(velatura_parameters_set_int(keys, "DLSSNR.Height", 64));
    // This model has no large variant, so the preset is passed over.
    SUCCEEDS(velatura_parameters_set_uint(keys, "DLSSNR.Hint.Render.Preset", 1));
    CHECK(velatura_feature_create("nowhere", &cpu, keys, &feature) == 0xBAD00000);
    CHECK(velatura_feature_create("built-in-1", &cpu, keys, &feature) == 1);
    FAILS(velatura_feature_evaluate(feature, keys, NULL), 0xBAD00005, "DLSSNR.Color is not set");
    SUCCEEDS(velatura_parameters_set_image(keys, "DLSSNR.Color", &color));
    FAILS(velatura_feature_evaluate(feature, keys, NULL), 0xBAD00005, "DLSSNR.Output is not set");
    double height;
    SUCCEEDS(velatura_parameters_get(keys, "DLSSNR.Height", &height));
    CHECK(height == 64);
    return feature;
}

// Four frames through both interfaces: a first, one with history, one after a reset, and a disabled one.
static void keyed_calls(void) {
    VelaturaParameters *keys;
    SUCCEEDS(velatura_parameters_allocate(&keys));
    VelaturaFeature *feature = keyed_refusals(keys);

    static uint8_t atlas[H + 2][W + 3][4], first[BYTES], mask[5 * 5 * 3], ui[4 * 4], back[BYTES];
    float motion[2] = {0.25f, -0.5f};
    fill(mask, sizeof mask, 2), fill(ui, sizeof ui, 3), fill(back, sizeof back, 4);
    VelaturaFrame frame = frame_of(rgba(source));
    frame.motion = host_image(motion, 1, 1, VELATURA_FORMAT_RG_F32);
    frame.mask = host_image(mask, 5, 5, VELATURA_FORMAT_RGB8);
    frame.ui_alpha = host_image(ui, 4, 4, VELATURA_FORMAT_R8);
    frame.back_buffer = rgba(back);
    frame.motion_scale[0] = 0.5f, frame.motion_scale[1] = -0.25f;
    VelaturaControls controls = vendors_controls(VELATURA_NOISE_PORTABLE);
    controls.style = 2, controls.intensity = 0.9f, controls.tone = 0.7f, controls.structure = 1.5f;
    controls.skin = 0.3f, controls.auto_mask = controls.ui_correction = 1, controls.mask_blend = VELATURA_MASK_BLEND_MIN;

    VelaturaImage out = rgba(result), whole = host_image(atlas, W + 3, H + 2, VELATURA_FORMAT_RGBA8);
    const struct { const char *key; VelaturaImage *image; } images[] = {
        {"DLSSNR.Output", &whole}, {"DLSSNR.MVec", &frame.motion}, {"DLSSNR.ControlMask", &frame.mask},
        {"DLSSNR.UIAlpha", &frame.ui_alpha}, {"DLSSNR.Backbuffer", &frame.back_buffer}, {"DLSSNR.Depth", &frame.mask},
    };
    for (size_t i = 0; i < sizeof images / sizeof *images; i++)
        SUCCEEDS(velatura_parameters_set_image(keys, images[i].key, images[i].image));
    FAILS(velatura_feature_evaluate(feature, keys, NULL), INVALID, "DLSSNR.Output is 27x18, not 24x16");
    const struct { const char *key; float value; } numbers[] = {
        {"DLSSNR.OutputSubrectBaseX", 1}, {"DLSSNR.OutputSubrectWidth", W}, {"DLSSNR.OutputSubrectBaseY", 2},
        {"DLSSNR.MVecScaleX", 0.5f}, {"DLSSNR.MVecScaleY", -0.25f}, {"DLSSNR.Style", -1}, {"DLSSNR.Intensity", 0.9f},
        {"DLSSNR.LocalToneStrength", 0.7f}, {"DLSSNR.LocalStructureStrength", 1.5f}, {"DLSSNR.UseAutoMask", 1},
        {"DLSSNR.SkinStructureStrength", 0.3f}, {"DLSSNR.UICorrection", 1}, {"DLSSNR.MaskBlendMode", 2},
        {"DLSSNR.DepthInverted", 1}, {"DLSSNR.ScalingRatio", 0.5f},
    };
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        SUCCEEDS(velatura_parameters_set_float(keys, numbers[i].key, numbers[i].value));

    for (int n = 0; n < 4; n++) {
        frame.reset = n == 2, controls.enabled = n != 3;
        SUCCEEDS(velatura_parameters_set_int(keys, "DLSSNR.Reset", n == 2));
        SUCCEEDS(velatura_parameters_set_int(keys, "DLSSNR.Enabled", n != 3));
        OK(velatura_render(renderer, &frame, &controls, &out));
        SUCCEEDS(velatura_feature_evaluate(feature, keys, NULL));
        for (int y = 0; y < H; y++) CHECK(memcmp(atlas[y + 2][1], result + 4 * W * y, 4 * W) == 0);
        if (n == 0) memcpy(first, result, BYTES);
        CHECK((memcmp(first, result, BYTES) == 0) == (n % 2 == 0));
    }
    CHECK(memcmp(result, back, BYTES) == 0 && atlas[1][1][3] == 0 && atlas[2][W + 1][3] == 0);
    SUCCEEDS(velatura_feature_release(feature));
    SUCCEEDS(velatura_parameters_destroy(keys));
}

static void devices(void) {
    VelaturaDevices *list;
    VelaturaDevice device;
    OK(velatura_devices_new(&list));
    size_t count = velatura_devices_count(list);
    OK(velatura_devices_get(list, count - 1, &device));
    CHECK(device.backend == VELATURA_BACKEND_CPU && device.exact && device.fast && *device.name && !device.problem);
    FAILS(velatura_devices_get(list, count, &device), INPUT, "has no place");
    velatura_devices_free(list);
}

static void estimated_motion(void) {
    VelaturaEstimator *estimator;
    OK(velatura_estimator_new(W, H, &estimator));
    VelaturaFrame frame = frame_of(rgba(source));
    VelaturaImage out = rgba(result);
    for (int n = 0; n < 2; n++) {
        OK(velatura_estimator_follow(estimator, &frame));
        CHECK(frame.reset == (n == 0) && ((float *)frame.motion.data)[2 * W * H - 1] == 0);
        OK(velatura_render(renderer, &frame, NULL, &out));
        CHECK((memcmp(plain, result, BYTES) == 0) == (n == 0));
    }
    frame.color.height--;
    FAILS(velatura_estimator_follow(estimator, &frame), INPUT, "is for 24x16");
    FAILS(velatura_estimator_follow(estimator, NULL), INPUT, "the frame is null");
    velatura_estimator_free(estimator);
}

static void ten_bits(void) {
    static uint32_t words[W * H], rendered[W * H];
    for (int i = 0; i < W * H; i++) {
        words[i] = 3u << 30;
        for (int c = 0; c < 3; c++) words[i] |= (uint32_t)(source[4 * i + c] * 1023 / 255.0 + 0.5) << 10 * c;
    }
    VelaturaFrame frame = frame_of(host_image(words, W, H, VELATURA_FORMAT_RGB10_A2));
    VelaturaImage out = host_image(rendered, W, H, VELATURA_FORMAT_BGR10_A2);
    OK(velatura_render(renderer, &frame, NULL, &out));
    int apart = 0;
    for (int i = 0; i < W * H; i++) {
        CHECK(rendered[i] >> 30 == 3);
        for (int c = 0; c < 3; c++) apart += abs((int)(rendered[i] >> 10 * (2 - c) & 1023) / 4 - plain[4 * i + c]);
    }
    CHECK(apart < 2 * 3 * W * H);
}

static void planes_in_place(VelaturaModel *model) {
    static uint8_t before[H][2 * W], rows[H][2 * W];
    fill(before[0], sizeof before, 3);
    VelaturaPlanarFormat format;
    VelaturaPlanarFrame frame;
    VelaturaPlanarRenderer *planar;
    VelaturaControls controls;
    OK(velatura_planar_format_init(&format, sizeof format));
    OK(velatura_planar_frame_init(&frame, sizeof frame));
    OK(velatura_controls_init(&controls, sizeof controls));
    format.is_float = 1;
    FAILS(velatura_planar_renderer_new(model, W, H, &cpu, &format, &planar), INPUT, "give 16 or 32");
    OK(velatura_planar_renderer_new(model, W, H, &cpu, NULL, &planar));
    uint32_t width, height;
    OK(velatura_planar_renderer_output_size(planar, &width, &height));
    CHECK(width == W && height == H && strstr(velatura_planar_renderer_describe(planar), "cpu"));
    // The three planes of 4:2:0 lie side by side.
    frame.planes[0] = host_image(rows[0], W, H, VELATURA_FORMAT_R8);
    frame.planes[1] = host_image(rows[0] + W, W / 2, H / 2, VELATURA_FORMAT_R8);
    FAILS(velatura_render_planar(planar, &frame, NULL, frame.planes), INPUT, "has no plane 2");
    frame.planes[2] = host_image(rows[0] + W + W / 2, W / 2, H / 2, VELATURA_FORMAT_R8);
    for (int plane = 0; plane < 3; plane++) frame.planes[plane].stride = 2 * W;
    for (int n = 0; n < 2; n++) {
        memcpy(rows, before, sizeof rows);
        controls.intensity = (float)n;
        OK(velatura_render_planar(planar, &frame, &controls, frame.planes));
        CHECK((memcmp(rows, before, sizeof rows) == 0) == (n == 0));
        CHECK(memcmp(rows[H - 1] + W, before[H - 1] + W, W) == 0);
    }
    FAILS(velatura_render_planar(planar, &frame, NULL, NULL), INPUT, "the output is null");
    velatura_planar_renderer_free(planar);
}

int main(void) {
    VelaturaModel *model;
    cpu = settings_for(VELATURA_BACKEND_CPU);
    OK(velatura_model_open("built-in-1", VELATURA_VARIANT_DEFAULT, &model));
    OK(velatura_renderer_new(model, W, H, &cpu, &renderer));
    CHECK(velatura_renderer_backend(renderer) == VELATURA_BACKEND_CPU);
    bad_handles(model);
    upscaling(model);
    planes_in_place(model);
    velatura_model_free(model);

    fill(source, BYTES, 1);
    VelaturaFrame frame = frame_of(rgba(source));
    VelaturaImage out = rgba(plain);
    OK(velatura_render(renderer, &frame, NULL, &out));
    CHECK(memcmp(plain, source, BYTES) != 0);
    devices();
    estimated_motion();
    ten_bits();
    bad_frames();
    struct_versions();
    threads_and_frames_in_flight();
    keyed_calls();
    velatura_renderer_free(renderer);
    printf("velatura %s: the host tests passed\n", velatura_version());
    return 0;
}
