/* Memory and semaphores that OpenGL imports, which takes a render node. */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl3.h>

#include <GLES2/gl2ext.h>

#include "harness.h"

#define GL(type, name) ((PFNGL##type##EXTPROC)eglGetProcAddress("gl" #name "EXT"))
#define MEMORY_FILE VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT
#define SEMAPHORE_FILE VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT
#define MEMORY_B (1 << 20)
#define IMAGE_AT_B (1 << 16)
#define BUFFER_AT_B 256

static EGLDisplay start_opengl(void)
{
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    assert_true(eglInitialize(display, NULL, NULL));
    assert_true(
        eglMakeCurrent(display, NULL, NULL,
                       eglCreateContext(display, EGL_NO_CONFIG_KHR, NULL,
                                        (EGLint[]){EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE})));

    GLubyte uuid[GL_UUID_SIZE_EXT];
    VkPhysicalDeviceIDProperties *ids = VK(PHYSICAL_DEVICE_ID_PROPERTIES);
    vkGetPhysicalDeviceProperties2(physical, VK(PHYSICAL_DEVICE_PROPERTIES_2, .pNext = ids));
    GL(GETUNSIGNEDBYTEV, GetUnsignedBytev)(GL_DRIVER_UUID_EXT, uuid);
    assert_memory_equal(uuid, ids->driverUUID, sizeof(uuid));
    GL(GETUNSIGNEDBYTEI_V, GetUnsignedBytei_v)(GL_DEVICE_UUID_EXT, 0, uuid);
    assert_memory_equal(uuid, ids->deviceUUID, sizeof(uuid));
    return display;
}

static GLuint share_memory(VkDeviceMemory *memory)
{
    GLuint object;
    int fd;
    OK(vkAllocateMemory(device,
                        VK(MEMORY_ALLOCATE_INFO, .allocationSize = MEMORY_B,
                           .pNext = VK(EXPORT_MEMORY_ALLOCATE_INFO, .handleTypes = MEMORY_FILE)),
                        NULL, memory));
    destroy_later("vkFreeMemory", *memory);
    OK(FN(vkGetMemoryFdKHR)(
        device, VK(MEMORY_GET_FD_INFO_KHR, .memory = *memory, .handleType = MEMORY_FILE), &fd));
    GL(CREATEMEMORYOBJECTS, CreateMemoryObjects)(1, &object);
    GL(IMPORTMEMORYFD, ImportMemoryFd)(object, MEMORY_B, GL_HANDLE_TYPE_OPAQUE_FD_EXT, fd);
    return object;
}

static GLuint share_semaphore(VkSemaphore *semaphore)
{
    GLuint object;
    int fd;
    *semaphore =
        CREATE(Semaphore, VK(SEMAPHORE_CREATE_INFO, .pNext = VK(EXPORT_SEMAPHORE_CREATE_INFO,
                                                                .handleTypes = SEMAPHORE_FILE)));
    OK(FN(vkGetSemaphoreFdKHR)(
        device,
        VK(SEMAPHORE_GET_FD_INFO_KHR, .semaphore = *semaphore, .handleType = SEMAPHORE_FILE), &fd));
    GL(GENSEMAPHORES, GenSemaphores)(1, &object);
    GL(IMPORTSEMAPHOREFD, ImportSemaphoreFd)(object, GL_HANDLE_TYPE_OPAQUE_FD_EXT, fd);
    return object;
}

static VkImage share_image(VkDeviceMemory memory, GLuint object)
{
    VkImage image = CREATE(
        Image, VK(IMAGE_CREATE_INFO,
                  .pNext = VK(EXTERNAL_MEMORY_IMAGE_CREATE_INFO, .handleTypes = MEMORY_FILE),
                  .imageType = VK_IMAGE_TYPE_2D, .format = RGBA8, .extent = {SIZE, SIZE, 1},
                  .mipLevels = 2, .arrayLayers = 1, .samples = 1,
                  .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT));
    OK(vkBindImageMemory(device, image, memory, IMAGE_AT_B));
    change_layout(image, COLOUR_ASPECT, VK_IMAGE_LAYOUT_UNDEFINED, GENERAL);

    GLuint texture, framebuffer;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    GL(TEXSTORAGEMEM2D, TexStorageMem2D)(GL_TEXTURE_2D, 2, GL_RGBA8, SIZE, SIZE, object,
                                         IMAGE_AT_B);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    return image;
}

/* Gives the buffer's first word to OpenGL as a pixel. */
static void paint_from_buffer(VkDeviceMemory memory, GLuint object, uint32_t colour)
{
    uint32_t *words;
    GLuint buffer;
    OK(vkMapMemory(device, memory, BUFFER_AT_B, sizeof(*words), 0, (void **)&words));
    *words = colour;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, buffer);
    GL(BUFFERSTORAGEMEM, BufferStorageMem)(GL_PIXEL_UNPACK_BUFFER, 64, object, BUFFER_AT_B);
    glTexSubImage2D(GL_TEXTURE_2D, 0, SIZE - 1, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
}

NAMED_TEST(a_picture_passes_to_opengl_and_back)
{
    EGLDisplay display = start_opengl();
    VkDeviceMemory memory;
    VkSemaphore there, back;
    const GLuint object = share_memory(&memory), from_vulkan = share_semaphore(&there),
                 to_vulkan = share_semaphore(&back);
    VkImage image = share_image(memory, object);
    const VkClearValue blue = clear_colour(BLUE);
    vkCmdClearColorImage(commands, image, GENERAL, &blue.color, 1,
                         &(VkImageSubresourceRange){COLOUR_ASPECT, 0, 1, 0, 1});
    OK(start_commands(
        VK(SUBMIT_INFO_2, .signalSemaphoreInfoCount = 1,
           .pSignalSemaphoreInfos = VK(SEMAPHORE_SUBMIT_INFO, .semaphore = there,
                                       .stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT))));

    GL(WAITSEMAPHORE, WaitSemaphore)(from_vulkan, 0, NULL, 0, NULL, NULL);
    paint_from_buffer(memory, object, RED);
    glEnable(GL_SCISSOR_TEST);
    glScissor(0, 0, 24, SIZE);
    glClearColor(0, 1, 0, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    GL(SIGNALSEMAPHORE, SignalSemaphore)(to_vulkan, 0, NULL, 0, NULL, NULL);
    assert_int_equal(glGetError(), GL_NO_ERROR);

    await_commands();
    const VkImageSubresourceLayers level = {COLOUR_ASPECT, 0, 0, 1};
    vkCmdCopyImage(commands, image, GENERAL, target.handle, GENERAL, 1,
                   &(VkImageCopy){level, {0}, level, {0}, {SIZE, SIZE, 1}});
    OK(start_commands(
        VK(SUBMIT_INFO_2, .waitSemaphoreInfoCount = 1,
           .pWaitSemaphoreInfos = VK(SEMAPHORE_SUBMIT_INFO, .semaphore = back,
                                     .stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT))));
    await_commands();
    expect_rectangle(0, 0, 24, SIZE, GREEN);
    expect_rectangle(24, 1, SIZE - 24, SIZE - 1, BLUE);
    expect_rectangle(SIZE - 1, 0, 1, 1, RED);
    eglMakeCurrent(display, NULL, NULL, NULL);
    eglTerminate(display);
}
