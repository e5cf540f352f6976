// CUDA pointers on the caller's stream, and an engine's Vulkan memory and semaphore, against the host path.
// It needs Vulkan's headers to build, and an NVIDIA GPU to run. It is also the pattern for a Vulkan engine.
#include "check.h"
#include <dlfcn.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

enum { W = 640, H = 360, BYTES = W * H * 4, FRAMES = 4 };
#define VK(call) CHECK((call) == VK_SUCCESS)
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
// The driver's functions take only integers and pointers, so that no CUDA toolkit is needed here.
#define CU(name, ...) CHECK(((int (*)())dlsym(cuda, #name))(__VA_ARGS__) == 0)

static uint8_t sources[FRAMES][BYTES], expected[FRAMES][BYTES], result[BYTES];
static VelaturaRenderer *renderer;
static VelaturaControls controls;
static void *cuda;

static VelaturaImage image(void *data, uint32_t location) {
    return (VelaturaImage){.data = data, .width = W, .height = H, .format = VELATURA_FORMAT_RGBA8, .location = location};
}

static VelaturaFrame nth_frame(int n, VelaturaImage color) {
    VelaturaFrame frame = frame_of(color);
    frame.still = 1, frame.reset = n == 0;
    return frame;
}

static void stall(void *unused) { (void)unused, usleep(30000); }

// The source arrives late on the stream, so a frame that ran early would see the one before.
static void cuda_pointers(const VelaturaSettings *settings) {
    void *context, *stream, *staged, *from, *to, *still;
    CU(cuDevicePrimaryCtxRetain, &context, 0);
    CU(cuCtxSetCurrent, context);
    CU(cuStreamCreate, &stream, 1);
    CU(cuMemAlloc_v2, &staged, sizeof sources);
    CU(cuMemAlloc_v2, &from, (size_t)BYTES);
    CU(cuMemAlloc_v2, &to, (size_t)BYTES);
    CU(cuMemAlloc_v2, &still, (size_t)8);
    CU(cuMemsetD8_v2, still, 0, (size_t)8);
    CU(cuMemcpyHtoD_v2, staged, sources, sizeof sources);
    CU(cuCtxSynchronize);

    VelaturaImage color = image(from, VELATURA_LOCATION_CUDA), out = image(to, VELATURA_LOCATION_CUDA);
    VelaturaImage motion = {still, 1, 1, VELATURA_FORMAT_RG_F32, VELATURA_LOCATION_CUDA, 0};
    VelaturaParameters *keys;
    VelaturaFeature *feature;
    SUCCEEDS(velatura_parameters_allocate(&keys));
    SUCCEEDS(velatura_parameters_set_uint(keys, "DLSSNR.Width", W));
    SUCCEEDS(velatura_parameters_set_uint(keys, "DLSSNR.Height", H));
    SUCCEEDS(velatura_parameters_set_image(keys, "DLSSNR.Color", &color));
    SUCCEEDS(velatura_parameters_set_image(keys, "DLSSNR.Output", &out));
    SUCCEEDS(velatura_parameters_set_image(keys, "DLSSNR.MVec", &motion));
    SUCCEEDS(velatura_feature_create("built-in-1", settings, keys, &feature));

    for (int step = 0; step < 2 * FRAMES; step++) {
        int n = step % FRAMES;
        VelaturaFrame frame = nth_frame(n, color);
        CU(cuLaunchHostFunc, stream, stall, NULL);
        CU(cuMemcpyDtoDAsync_v2, from, (char *)staged + n * BYTES, (size_t)BYTES, stream);
        if (step < FRAMES) OK(velatura_render_on_stream(renderer, &frame, &controls, &out, stream));
        else SUCCEEDS(velatura_feature_evaluate(feature, keys, stream));
        CU(cuMemcpyDtoHAsync_v2, result, to, (size_t)BYTES, stream);
        CU(cuStreamSynchronize, stream);
        CHECK(memcmp(result, expected[n], BYTES) == 0);
    }
    VelaturaFrame mislabelled = frame_of(image(sources, VELATURA_LOCATION_CUDA));
    FAILS(velatura_render_on_stream(renderer, &mislabelled, NULL, &out, stream), VELATURA_ERROR_INPUT, "CUDA device");
    SUCCEEDS(velatura_feature_release(feature));
    SUCCEEDS(velatura_parameters_destroy(keys));
    puts("CUDA pointers, plain and keyed, give the host path's bytes");
}

static VkPhysicalDevice gpu;
static VkDevice device;

static void open_vulkan(void) {
    VkInstance instance;
    VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_2};
    VK(vkCreateInstance(&(VkInstanceCreateInfo){TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application}, NULL, &instance));
    VkPhysicalDevice all[16];
    uint32_t count = 16;
    uint8_t uuid[16];
    CU(cuDeviceGetUuid, uuid, 0);
    VK(vkEnumeratePhysicalDevices(instance, &count, all));
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceIDProperties id = {TYPE(PHYSICAL_DEVICE_ID_PROPERTIES)};
        vkGetPhysicalDeviceProperties2(all[i], &(VkPhysicalDeviceProperties2){TYPE(PHYSICAL_DEVICE_PROPERTIES_2), .pNext = &id});
        if (memcmp(id.deviceUUID, uuid, 16) == 0) gpu = all[i];
    }
    CHECK(gpu);
    const char *extensions[] = {"VK_KHR_external_memory_fd", "VK_KHR_external_semaphore_fd"};
    VkPhysicalDeviceVulkan12Features features = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), .timelineSemaphore = 1};
    VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO), .pNext = &features, .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue, .enabledExtensionCount = 2, .ppEnabledExtensionNames = extensions};
    VK(vkCreateDevice(gpu, &info, NULL, &device));
}

// A buffer that the host can map, or one on the device that is exported and imported.
static VkBuffer new_buffer(void **address, VelaturaMemory **imported) {
    const VkExternalMemoryHandleTypeFlagBits opaque = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
    VkExternalMemoryBufferCreateInfo external = {TYPE(EXTERNAL_MEMORY_BUFFER_CREATE_INFO), .handleTypes = opaque};
    VkBufferCreateInfo info = {TYPE(BUFFER_CREATE_INFO), .pNext = imported ? &external : NULL, .size = BYTES,
                               .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer buffer;
    VK(vkCreateBuffer(device, &info, NULL, &buffer));
    VkMemoryRequirements needs;
    VkPhysicalDeviceMemoryProperties kinds;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    vkGetPhysicalDeviceMemoryProperties(gpu, &kinds);
    uint32_t kind = 0, wanted = imported ? VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT : VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    while (!(needs.memoryTypeBits >> kind & 1 && kinds.memoryTypes[kind].propertyFlags & wanted)) CHECK(++kind < 32);
    VkExportMemoryAllocateInfo export = {TYPE(EXPORT_MEMORY_ALLOCATE_INFO), .handleTypes = opaque};
    VkMemoryAllocateInfo allocation = {TYPE(MEMORY_ALLOCATE_INFO), imported ? &export : NULL, needs.size, kind};
    VkDeviceMemory memory;
    VK(vkAllocateMemory(device, &allocation, NULL, &memory));
    VK(vkBindBufferMemory(device, buffer, memory, 0));
    if (!imported) {
        VK(vkMapMemory(device, memory, 0, BYTES, 0, address));
        return buffer;
    }
    int fd;
    PFN_vkGetMemoryFdKHR get_fd = (PFN_vkGetMemoryFdKHR)vkGetDeviceProcAddr(device, "vkGetMemoryFdKHR");
    VK(get_fd(device, &(VkMemoryGetFdInfoKHR){TYPE(MEMORY_GET_FD_INFO_KHR), NULL, memory, opaque}, &fd));
    OK(velatura_memory_import(renderer, fd, needs.size, false, imported));
    CHECK(close(fd) == 0);
    *address = velatura_memory_address(*imported);
    return buffer;
}

static VkSemaphore new_semaphore(VelaturaSemaphore **imported) {
    const VkExternalSemaphoreHandleTypeFlagBits opaque = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
    VkExportSemaphoreCreateInfo export = {TYPE(EXPORT_SEMAPHORE_CREATE_INFO), .handleTypes = opaque};
    VkSemaphoreTypeCreateInfo kind = {TYPE(SEMAPHORE_TYPE_CREATE_INFO), &export, VK_SEMAPHORE_TYPE_TIMELINE, 0};
    VkSemaphore semaphore;
    VK(vkCreateSemaphore(device, &(VkSemaphoreCreateInfo){TYPE(SEMAPHORE_CREATE_INFO), .pNext = &kind}, NULL, &semaphore));
    int fd;
    PFN_vkGetSemaphoreFdKHR get_fd = (PFN_vkGetSemaphoreFdKHR)vkGetDeviceProcAddr(device, "vkGetSemaphoreFdKHR");
    VK(get_fd(device, &(VkSemaphoreGetFdInfoKHR){TYPE(SEMAPHORE_GET_FD_INFO_KHR), NULL, semaphore, opaque}, &fd));
    OK(velatura_semaphore_import(renderer, fd, true, imported));
    CHECK(close(fd) == 0);
    return semaphore;
}

// Submits a copy that starts when the semaphore reaches `after`, and then raises it by one.
static void copy(VkCommandPool pool, VkBuffer from, VkBuffer to, VkSemaphore semaphore, uint64_t after) {
    VkCommandBuffer commands;
    VkCommandBufferAllocateInfo one = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = pool, .commandBufferCount = 1};
    VK(vkAllocateCommandBuffers(device, &one, &commands));
    VK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
    vkCmdCopyBuffer(commands, from, to, 1, &(VkBufferCopy){.size = BYTES});
    VK(vkEndCommandBuffer(commands));
    VkTimelineSemaphoreSubmitInfo values = {TYPE(TIMELINE_SEMAPHORE_SUBMIT_INFO), NULL, 1, &after, 1, &(uint64_t){after + 1}};
    VkPipelineStageFlags stage = VK_PIPELINE_STAGE_TRANSFER_BIT;
    VkSubmitInfo submit = {TYPE(SUBMIT_INFO), &values, 1, &semaphore, &stage, 1, &commands, 1, &semaphore};
    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);
    VK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
}

// Vulkan is held back until all of a frame is enqueued, so only the semaphore can put it in order.
static void vulkan_memory(void) {
    open_vulkan();
    void *mapped, *from, *to, *stream;
    VelaturaMemory *memories[2];
    VelaturaSemaphore *imported;
    VkBuffer staging = new_buffer(&mapped, NULL), source = new_buffer(&from, memories), target = new_buffer(&to, memories + 1);
    VkSemaphore semaphore = new_semaphore(&imported);
    VkCommandPool pool;
    VK(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){TYPE(COMMAND_POOL_CREATE_INFO)}, NULL, &pool));
    OK(velatura_renderer_stream(renderer, &stream));

    VelaturaImage out = image(to, VELATURA_LOCATION_CUDA);
    for (int n = 0; n < FRAMES; n++) {
        uint64_t start = 4 * n + 1, end = start + 3;
        VelaturaFrame frame = nth_frame(n, image(from, VELATURA_LOCATION_CUDA));
        copy(pool, staging, source, semaphore, start);
        OK(velatura_semaphore_wait(imported, start + 1, stream));
        OK(velatura_render_on_stream(renderer, &frame, &controls, &out, stream));
        OK(velatura_semaphore_signal(imported, start + 2, stream));
        copy(pool, target, staging, semaphore, start + 2);

        stall(NULL);
        memcpy(mapped, sources[n], BYTES);
        VK(vkSignalSemaphore(device, &(VkSemaphoreSignalInfo){TYPE(SEMAPHORE_SIGNAL_INFO), NULL, semaphore, start}));
        VK(vkWaitSemaphores(device, &(VkSemaphoreWaitInfo){TYPE(SEMAPHORE_WAIT_INFO), NULL, 0, 1, &semaphore, &end}, 5000000000));
        CHECK(memcmp(mapped, expected[n], BYTES) == 0);
    }
    velatura_semaphore_free(imported);
    for (int i = 0; i < 2; i++) velatura_memory_free(memories[i]);
    puts("Vulkan memory and a timeline semaphore give the host path's bytes");
}

// Only a missing device skips the tests: one that is there and cannot be used fails them.
static int has_device(void) {
    enum { STUB_LIBRARY = 34, NO_DEVICE = 100 };
    cuda = dlopen("libcuda.so.1", RTLD_NOW);
    if (!cuda) return 0;
    int status = ((int (*)(unsigned))dlsym(cuda, "cuInit"))(0);
    return status != STUB_LIBRARY && status != NO_DEVICE;
}

int main(void) {
    setbuf(stdout, NULL);
    if (!has_device()) {
        CHECK(!getenv("VELATURA_REQUIRE_CUDA"));
        puts("SKIPPED the CUDA and Vulkan tests: there is no NVIDIA GPU");
        return 0;
    }
    VelaturaModel *model;
    VelaturaSettings settings = settings_for(VELATURA_BACKEND_CUDA);
    settings.device = 0;
    OK(velatura_model_open("built-in-1", VELATURA_VARIANT_DEFAULT, &model));
    VelaturaStatus status = velatura_renderer_new(model, W, H, &settings, &renderer);
    velatura_model_free(model);
    OK(status);
    controls = vendors_controls(VELATURA_NOISE_HARDWARE);
    for (int n = 0; n < FRAMES; n++) {
        fill(sources[n], BYTES, n);
        VelaturaFrame frame = nth_frame(n, image(sources[n], VELATURA_LOCATION_HOST));
        VelaturaImage out = image(expected[n], VELATURA_LOCATION_HOST);
        OK(velatura_render(renderer, &frame, &controls, &out));
    }
    cuda_pointers(&settings);
    vulkan_memory();
    velatura_renderer_free(renderer);
    return 0;
}
