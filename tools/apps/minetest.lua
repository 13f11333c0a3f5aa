-- Holds the player above a forest, so that every run sees the same picture of the generated world.
local HEIGHT = 18
local REACH = 40
local TURN_S = 2

local function find_forest()
    for x = 0, 30000, 16 do
        local level = minetest.get_spawn_level(x, 0)
        local biome = level and minetest.get_biome_data({x = x, y = level, z = 0}).biome
        if level and level > 6 and minetest.get_biome_name(biome) == "deciduous_forest" then
            return {x = x, y = level + HEIGHT, z = 0}
        end
    end
end

local function look(player, yaw)
    player:set_look_horizontal(yaw)
    player:set_look_vertical(0.4)
    if minetest.settings:get_bool("keep_turning") then
        minetest.after(TURN_S, look, player, yaw + 0.2)
    end
end

-- Grass and trees would grow while the test runs.
minetest.register_on_mods_loaded(function()
    for _, rule in ipairs(minetest.registered_abms) do
        rule.action = function() end
    end
end)

minetest.register_on_joinplayer(function(player)
    local eye = find_forest()
    player:set_physics_override({gravity = 0, speed = 0})
    player:set_sky({type = "plain", base_color = "#8cc4e6"}) -- The usual one fades in slowly.
    player:hud_set_flags({crosshair = false, hotbar = false, wielditem = false})
    player:set_pos(eye)
    local first, last = vector.subtract(eye, REACH), vector.add(eye, REACH)
    minetest.emerge_area(first, last, function(_, _, remaining)
        if remaining == 0 then
            player:set_pos(eye)
            look(player, 0)
            minetest.log("action", "the world is generated")
        end
    end)
end)
