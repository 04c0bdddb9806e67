# Builds the macOS sources for Linux, over a model of the XNU calls that they make. It runs their
# logic; it cannot show that the model is right. From the top of the clone:
#   make -f test/darwin/model/Makefile OUT=<directory for PROCGUARD_BINARIES>
model := test/darwin/model
objects = $(patsubst %.cc,$(OUT)/%.o,$(shell node scripts/native-sources.cjs $(1) darwin) $(2))
os := $(call objects,os,$(wildcard $(model)/*.cc))
replaced := close dlsym getsid kill posix_spawn send sigaction waitid

CXXFLAGS := -std=gnu++20 -fPIC -fvisibility=hidden -MMD -Wall -Inative -I$(model)/include \
  -include $(model)/include/xnu.h -isystem node_modules/node-addon-api \
  -isystem node_modules/node-api-headers/include -DNAPI_VERSION=8 -DNAPI_CPP_EXCEPTIONS \
  -DNODE_ADDON_API_CPP_EXCEPTIONS_ALL -DNODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS
LDFLAGS := $(addprefix -Xlinker --wrap=,$(replaced))

all: $(OUT)/procguard.node $(OUT)/procguard-keeper

$(OUT)/procguard.node: $(os) $(call objects,addon)
	$(CXX) -shared -Wl,-z,nodelete $(LDFLAGS) $^ -o $@

$(OUT)/procguard-keeper: $(os) $(call objects,keeper)
	$(CXX) $(LDFLAGS) $^ -o $@

$(OUT)/%.o: %.cc
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -c $< -o $@

-include $(shell find $(OUT) -name '*.d' 2>/dev/null)
