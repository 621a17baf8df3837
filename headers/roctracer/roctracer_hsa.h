// The HSA domains.

#ifndef ROCTRACER_HSA_H_
#define ROCTRACER_HSA_H_

#include "hsa_prof_str.h"
#include "roctracer.h"

/// The operations of HSA_OPS. Only copies are ever recorded.
typedef enum hsa_op_id_t {
    HSA_OP_ID_DISPATCH = 0,
    HSA_OP_ID_COPY = 1,
    HSA_OP_ID_BARRIER = 2,
    HSA_OP_ID_RESERVED1 = 3,
    HSA_OP_ID_NUMBER
} hsa_op_id_t;

/// The operations of HSA_EVT. SUBMIT and KSYMBOL are never reported.
typedef enum hsa_evt_id_t {
    HSA_EVT_ID_ALLOCATE = 0,
    HSA_EVT_ID_DEVICE = 1,
    HSA_EVT_ID_MEMCOPY = 2,
    HSA_EVT_ID_SUBMIT = 3,
    HSA_EVT_ID_KSYMBOL = 4,
    HSA_EVT_ID_CODEOBJ = 5,
    HSA_EVT_ID_NUMBER
} hsa_evt_id_t;

struct hsa_ops_properties_t {
    void *reserved1[4];
};

/// What an HSA_EVT callback gets. The member is named after the operation.
typedef struct {
    union {
        /// Memory was allocated or, if `size` is 0, is about to go back to its pool.
        struct {
            const void *ptr;
            size_t size;
            hsa_amd_segment_t segment;
            hsa_amd_memory_pool_global_flag_t global_flag;
            int is_code;
        } allocate;

        /// An agent got access to memory. A GPU's `id` is its node; others count within their type.
        struct {
            hsa_device_type_t type;
            uint32_t id;
            hsa_agent_t agent;
            const void *ptr;
        } device;

        /// hsa_memory_copy succeeded.
        struct {
            const void *dst;
            const void *src;
            size_t size;
        } memcopy;

        struct {
            const void *packet;
            const char *kernel_name;
            hsa_queue_t *queue;
            uint32_t device_type;
            uint32_t device_id;
        } submit;

        struct {
            uint64_t object;
            const char *name;
            uint32_t name_length;
            int unload;
        } ksymbol;

        /// A code object's executable was frozen or, with `unload` set, is about to be destroyed.
        struct {
            /// An hsa_ven_amd_loader_code_object_storage_type_t.
            uint32_t storage_type;
            /// A file descriptor, or -1.
            int storage_file;
            uint64_t memory_base;
            uint64_t memory_size;
            uint64_t load_base;
            uint64_t load_size;
            uint64_t load_delta;
            uint32_t uri_length;
            /// Lasts until the callback returns.
            const char *uri;
            int unload;
        } codeobj;
    };
} hsa_evt_data_t;

#endif
