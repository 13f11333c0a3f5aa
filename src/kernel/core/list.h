/* Circular doubly-linked lists whose links lie in their members. */
#pragma once

#include "kernel/core/port.h"

struct qn_list {
    struct qn_list *next, *previous;
};

#define QN_LIST_MEMBER(node, type) ((type *)((char *)(node) - offsetof(type, link)))

/* Visits each member, which must have its link in `link`. The current one may be removed. */
#define QN_LIST_FOR_EACH(type, member, head)                                                       \
    for (type *member = qn_list_first(head, offsetof(type, link)), *member##_next;                 \
         member && (member##_next = qn_list_after(head, &member->link, offsetof(type, link)), 1);  \
         member = member##_next)

static inline void qn_list_init(struct qn_list *head)
{
    head->next = head->previous = head;
}

static inline bool qn_list_is_empty(const struct qn_list *head)
{
    return head->next == head;
}

/* Before the head is at the end. */
static inline void qn_list_insert_before(struct qn_list *place, struct qn_list *node)
{
    *node = (struct qn_list){place, place->previous};
    place->previous->next = node;
    place->previous = node;
}

/* Leaves the node as an empty list. */
static inline void qn_list_remove(struct qn_list *node)
{
    node->previous->next = node->next;
    node->next->previous = node->previous;
    qn_list_init(node);
}

static inline void *qn_list_after(const struct qn_list *head, const struct qn_list *node,
                                  size_t link_offset)
{
    return node->next == head ? NULL : (char *)node->next - link_offset;
}

static inline void *qn_list_first(const struct qn_list *head, size_t link_offset)
{
    return qn_list_after(head, head, link_offset);
}
